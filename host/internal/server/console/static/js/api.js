// The HTTP API, called with the key that this tab signed in with.

const storedKey = "baton-key";

/** A refusal by the server, or a failure to reach it. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   * @param {Problem[]} problems
   */
  constructor(status, message, problems = []) {
    super(message);
    this.status = status;
    this.problems = problems;
  }
}

/** @param {string} key Empty signs out. */
export function useKey(key) {
  if (key) sessionStorage.setItem(storedKey, key);
  else sessionStorage.removeItem(storedKey);
}

/**
 * A tag for templates, which escapes each value as one segment of a path.
 * @param {TemplateStringsArray} texts
 * @param {...string} values
 * @returns {string}
 */
export function path(texts, ...values) {
  return String.raw(texts, ...values.map(encodeURIComponent));
}

/**
 * @param {Query} query Empty values are left out.
 * @returns {string}
 */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return given.length ? "?" + new URLSearchParams(given.map(([name, value]) => [name, String(value)])) : "";
}

/**
 * @param {string} method
 * @param {string} route Without its first slash, so that the console works under a proxy's prefix.
 * @param {object} [body]
 * @param {{signal?: AbortSignal, idempotencyKey?: string}} options
 * @returns {Promise<Response>}
 */
async function send(method, route, body, { signal, idempotencyKey } = {}) {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  const key = sessionStorage.getItem(storedKey);
  if (key) headers.set("Authorization", "Bearer " + key);
  if (idempotencyKey) headers.set("Idempotency-Key", idempotencyKey);
  const response = await fetch(route, { method, headers, signal, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError(0, "The server cannot be reached. Check that baton serve is running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && route !== "v1/me") dispatchEvent(new Event("signedout"));
  const refusal = await response.json().catch(() => ({}));
  throw new ApiError(response.status, refusal.error?.message ?? `The server answered with status ${response.status}.`, refusal.error?.problems);
}

/**
 * @template Reply
 * @param {string} route
 * @param {Query} query
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export async function get(route, query = {}, signal = undefined) {
  return (await send("GET", route + queryString(query), undefined, { signal })).json();
}

/**
 * @template Reply
 * @param {string} route
 * @param {object} [body]
 * @param {string} [idempotencyKey]
 * @returns {Promise<Reply>}
 */
export async function post(route, body, idempotencyKey) {
  return (await send("POST", route, body, { idempotencyKey })).json();
}

/**
 * @param {string} route
 * @returns {Promise<Blob>}
 */
export async function blob(route) {
  return (await send("GET", route)).blob();
}

/**
 * @param {string} route
 * @param {Query} query
 * @param {string} filename
 */
export async function download(route, query, filename) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await blob(route + queryString(query)));
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Yields the server-sent events of a turn, up to its result.
 * @param {string} route
 * @param {object} body
 * @returns {AsyncGenerator<StreamEvent>}
 */
export async function* stream(route, body) {
  const response = await send("POST", route, { ...body, stream: true });
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let piece = await reader?.read(); piece?.value !== undefined; piece = await reader?.read()) {
    const blocks = (pending + piece.value).split("\n\n");
    pending = blocks.pop() ?? "";
    for (const block of blocks) {
      const fields = new Map(block.split("\n").map((line) => [line.split(":", 1)[0], line.slice(line.indexOf(":") + 2)]));
      const data = fields.get("data");
      if (!data) continue;
      const event = { name: fields.get("event"), ...JSON.parse(data) };
      if (event.name === "error") throw new ApiError(500, event.error.message);
      yield event;
      if (event.name === "result") return;
    }
  }
  throw new ApiError(0, "The connection ended before the turn did.");
}
