// `fetch` over the http import. It uses the global Request and Response: the guest runtime's in a
// module, and those of Node.js in a unit test.
import { fromBase64, toBase64 } from "./base64.js";
import { call, type Link, messageOf } from "./link.js";
import type { HttpReply, HttpRequest } from "./wire/calls.js";

const WITHOUT_BODY = [204, 205, 304];

export async function fetchOver(
  link: Link,
  input: RequestInfo | URL,
  init?: RequestInit,
): Promise<Response> {
  // It is made before the first await, while the caller is still on the stack.
  const failure = new TypeError("fetch failed");
  const request = new Request(input, init);
  request.signal.throwIfAborted();
  if (request.redirect !== "follow") {
    throw new TypeError(
      `fetch cannot take redirect: "${request.redirect}": the host follows redirects itself`,
    );
  }
  const outgoing = await toHttpRequest(request);
  request.signal.throwIfAborted();
  let reply: HttpReply;
  try {
    reply = await call(link, "http", outgoing);
  } catch (cause) {
    failure.message = `fetch failed: ${messageOf(cause)}`;
    throw Object.defineProperty(failure, "cause", {
      value: cause,
      writable: true,
      configurable: true,
    });
  }
  return toResponse(reply, outgoing.url);
}

async function toHttpRequest(request: Request): Promise<HttpRequest> {
  const head = {
    url: request.url.replace(/#.*/, ""),
    method: request.method,
    headers: Object.fromEntries(request.headers),
  };
  if (head.method === "GET" || head.method === "HEAD") return head;
  const bytes = new Uint8Array(await request.arrayBuffer());
  if (bytes.length === 0) return head;
  try {
    return {
      ...head,
      body: new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes),
    };
  } catch {
    return { ...head, body_base64: toBase64(bytes) };
  }
}

function toResponse({ status, headers = {}, body, body_base64 }: HttpReply, url: string): Response {
  const content = body_base64 ? fromBase64(body_base64) : body;
  // The constructor refuses a status above 599, which a server can still send.
  const response = new Response(WITHOUT_BODY.includes(status) ? null : content, {
    status: Math.min(Math.max(status, 200), 599),
  });
  response.headers.delete("content-type");
  for (const [name, value] of Object.entries(headers)) response.headers.append(name, value);
  return Object.defineProperties(response, { url: { value: url }, status: { value: status } });
}
