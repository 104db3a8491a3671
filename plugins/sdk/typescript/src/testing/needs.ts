// What the real host refuses because the plugin's `needs` do not declare it.
import { HostError } from "../link.js";
import type { HttpRequest } from "../wire/calls.js";
import type { Needs } from "../wire/declaration.js";

export const GRANTABLE = ["model", "http", "kv", "tool", "delegate", "attachment"] as const;

export function isNeeded(needs: Needs, capability: (typeof GRANTABLE)[number]): boolean {
  const need =
    needs[
      capability === "tool" || capability === "attachment"
        ? (`${capability}s` as const)
        : capability
    ];
  return typeof need === "object" ? need.length > 0 : need === true;
}

export function checkTool(needs: Needs, name: string): void {
  if (!needs.tools?.includes(name)) throw new HostError("denied", `${name} is not in needs.tools`);
}

export function checkHttp(
  needs: Needs,
  config: Record<string, unknown>,
  request: HttpRequest,
): void {
  if (!URL.canParse(request.url))
    throw new HostError("invalid", `${request.url} is not an absolute URL`);
  const prefixes = (needs.http ?? []).map((need) => {
    const key = /^\{\{config:(.+)\}\}$/.exec(need)?.[1];
    return key === undefined ? need : String(config[key] ?? need);
  });
  if (!prefixes.some((prefix) => holds(prefix, new URL(request.url)))) {
    throw new HostError(
      "denied",
      `${request.url} is under none of needs.http: ${prefixes.join(", ")}`,
    );
  }
  for (const value of Object.values(request.headers ?? {})) {
    for (const [, name = ""] of value.matchAll(/\{\{secret:([^}]*)\}\}/g)) {
      if (!needs.secrets?.includes(name))
        throw new HostError("denied", `${name} is not in needs.secrets`);
    }
  }
}

/** A prefix ends at a slash: /v2 holds /v2/orders, and not /v21. */
function holds(prefix: string, url: URL): boolean {
  if (!URL.canParse(prefix)) return false;
  const { origin, pathname } = new URL(prefix);
  const folder = pathname.endsWith("/") ? pathname : `${pathname}/`;
  return origin === url.origin && (url.pathname === pathname || url.pathname.startsWith(folder));
}
