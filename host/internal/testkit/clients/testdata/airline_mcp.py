"""An airline's tools on the official MCP server. It prints its URL, and serves until it is ended.

The booking `B-ann` is ann's. With the argument `token`, the customer is whoever the bearer token names.
Otherwise it is an argument of the tool.
"""

import asyncio
import socket
import sys

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations
from pydantic import AnyHttpUrl


class Logins:
    async def verify_token(self, token: str) -> AccessToken | None:
        customer = token.removeprefix("login-of-")
        if customer == token:
            return None
        return AccessToken(token=token, client_id=customer, scopes=[])


async def cancel(booking: str, customer: str, ctx: Context) -> str:
    await ctx.report_progress(1, 2, "Checking the fare.")
    await asyncio.sleep(0.2)  # So that the users' calls overlap.
    caller = dict(ctx.request_context.meta or {}).get("baton/caller")
    asker = caller["user"] if isinstance(caller, dict) else "nobody"
    verdict = "cancelled" if booking == f"B-{customer}" else "refused"
    return f"{verdict} {booking} as {customer} for {asker}"


def airline(by_token: bool, url: str) -> MCPServer:
    if by_token:
        auth = AuthSettings(issuer_url=AnyHttpUrl(url), resource_server_url=None)
        server: MCPServer = MCPServer("air", token_verifier=Logins(), auth=auth)

        @server.tool(name="cancel_flight")
        async def cancel_by_token(booking: str, ctx: Context) -> str:
            login = get_access_token()
            return await cancel(booking, login.client_id if login else "", ctx)
    else:
        server = MCPServer("air")

        @server.tool(name="cancel_flight")
        async def cancel_by_argument(booking: str, customer: str, ctx: Context) -> str:
            return await cancel(booking, customer, ctx)

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def get_weather() -> str:
        return "sunny"

    return server


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    app = airline(sys.argv[1] == "token", address).streamable_http_app()
    print(f"{address}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
