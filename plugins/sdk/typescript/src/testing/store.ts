import { HostError } from "../link.js";
import type { KvReply, KvRequest } from "../wire/calls.js";

export function serveKv(store: Map<string, unknown>, request: KvRequest): KvReply {
  const { op, key, value, expect } = request;
  if (op === "list") {
    return { found: false, keys: [...store.keys()].filter((each) => each.startsWith(key)).sort() };
  }
  if (op === "set" && (value === undefined || value === null)) {
    throw new HostError("invalid", `a value is any JSON but null; to remove ${key}, delete it`);
  }
  const found = store.has(key);
  if (op === "get") return { found, value: store.get(key) };
  if (
    request.expect_absent
      ? found
      : expect !== undefined && canonical(store.get(key)) !== canonical(expect)
  ) {
    throw new HostError("conflict", `${key} does not hold the expected value`);
  }
  if (op === "set") store.set(key, value);
  else store.delete(key);
  return { found };
}

/** JSON in which the order of keys makes no difference. */
function canonical(value: unknown): string {
  return JSON.stringify(value, (_, item) =>
    typeof item === "object" && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}
