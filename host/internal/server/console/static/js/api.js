// The HTTP API, called with the key that this tab signed in with. Every request has a time-out.
// A read (get, ask, blob, download) or a stream is also aborted when its page is left, unless it is given a signal of its
// own, such as forever. A write (post, write) never is, and one that gets no answer fails with an error that is unsure.

import { timing } from "./timing.js";

const storedKey = "baton-key";

/** A refusal by the server, or a failure to reach it. */
export class ApiError extends Error {
  /**
   * @param {number} status It is 0 if no answer came.
   * @param {string} message
   * @param {{code?: string, problems?: Problem[], unsure?: boolean}} details
   */
  constructor(status, message, { code = "", problems = [], unsure = false } = {}) {
    super(message);
    this.status = status;
    this.code = code;
    this.problems = problems;
    /** The write may have been carried out all the same. */
    this.unsure = unsure;
  }
}

/** @param {string} key Empty signs out. */
export function useKey(key) {
  if (key) sessionStorage.setItem(storedKey, key);
  else sessionStorage.removeItem(storedKey);
}

export const hasKey = () => sessionStorage.getItem(storedKey) !== null;

let page = new AbortController();

/** Aborts what the page that is shown has under way, and returns the signal of the next. */
export function leavePage() {
  page.abort();
  page = new AbortController();
  return page.signal;
}

/** The signal of the page that is shown. */
export const pageSignal = () => page.signal;

/** The signal of what outlives its page. */
export const forever = new AbortController().signal;

/** @param {unknown} error */
export const wasAborted = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {unknown} error */
export const isMissing = (error) => error instanceof ApiError && error.status === 404;

/**
 * For catch, so that what is not found is undefined.
 * @param {unknown} error
 */
export function unlessMissing(error) {
  if (!isMissing(error)) throw error;
  return undefined;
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

/** One request, from its sending to the last byte of its answer. */
class Exchange {
  static writesUnanswered = 0;
  #late = new AbortController();
  #timer = 0;
  #begun = false;

  /** @param {{writes: boolean, signal: AbortSignal, timeout: number, idempotencyKey?: string}} terms */
  constructor(terms) {
    this.terms = terms;
    this.extend();
  }

  /** Starts the time-out afresh. */
  extend() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#late.abort(), this.terms.timeout);
  }

  end() {
    clearTimeout(this.#timer);
    this.#late.abort();
  }

  /**
   * @param {string} method
   * @param {string} route Without its first slash, so that the console works under a proxy's prefix.
   * @param {object} [body]
   */
  async send(method, route, body) {
    const { writes, signal, idempotencyKey } = this.terms;
    const headers = new Headers(body && { "Content-Type": "application/json" });
    if (hasKey()) headers.set("Authorization", "Bearer " + sessionStorage.getItem(storedKey));
    if (idempotencyKey) headers.set("Idempotency-Key", idempotencyKey);
    Exchange.writesUnanswered += Number(writes);
    // With a cache, a browser holds a request back behind an unanswered one for the same address.
    const response = await fetch(route, { method, headers, body: JSON.stringify(body), cache: "no-store", signal: AbortSignal.any([signal, this.#late.signal]) })
      .finally(() => (Exchange.writesUnanswered -= Number(writes)));
    this.#begun = true;
    if (response.ok) return response;
    // Signing out reloads the console, which would lose the answer to a write.
    if (response.status === 401 && route !== "v1/me" && (writes || !Exchange.writesUnanswered)) dispatchEvent(new CustomEvent("signedout", { detail: { writes } }));
    const { error } = await response.json().catch(() => ({}));
    if (error?.message) throw new ApiError(response.status, error.message, error);
    if (response.status >= 500) throw this.unanswered(`Something between here and the server answered with status ${response.status}.`);
    throw new ApiError(response.status, `The server answered with status ${response.status}.`);
  }

  /** @param {string} cause */
  unanswered(cause) {
    const { writes, idempotencyKey } = this.terms;
    if (!writes) return new ApiError(0, cause);
    const advice = idempotencyKey ? "Sending it again is safe: it counts only once." : "Look before you try again.";
    return new ApiError(0, `${cause} It may or may not have been carried out. ${advice}`, { unsure: true });
  }

  /**
   * Puts what the browser threw into words.
   * @param {unknown} error
   */
  explain(error) {
    const { writes, signal, timeout } = this.terms;
    if (signal.aborted) return signal.reason;
    if (error instanceof ApiError) return error;
    if (this.#late.signal.aborted) return this.unanswered(`The server did not answer in ${Math.ceil(timeout / 1000)} s.`);
    if (error instanceof SyntaxError) return this.unanswered("The answer could not be read.");
    if (this.#begun) return this.unanswered("The server's answer was cut short.");
    return this.unanswered(writes ? "No answer came from the server." : "The server cannot be reached. Check that baton serve is running.");
  }

  /**
   * @param {"json" | "blob"} form
   * @param {Parameters<Exchange["send"]>} request
   */
  async whole(form, ...request) {
    try {
      const response = await this.send(...request);
      return response.status === 204 ? undefined : await response[form]();
    } catch (error) {
      throw this.explain(error);
    } finally {
      clearTimeout(this.#timer);
    }
  }
}

/**
 * @template Reply
 * @param {string} route
 * @param {Query} query Its wait, in seconds, is added to the time-out.
 * @returns {Promise<Reply>}
 */
export function get(route, query = {}, signal = page.signal, timeout = timing.read) {
  return new Exchange({ writes: false, signal, timeout: timeout + 1000 * (Number(query.wait) || 0) }).whole("json", "GET", route + queryString(query));
}

/**
 * A POST that changes nothing, such as a verification or a replay.
 * @template Reply
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<Reply>}
 */
export function ask(route, body, signal = page.signal) {
  return new Exchange({ writes: false, signal, timeout: timing.slow }).whole("json", "POST", route, body);
}

/**
 * @template Reply
 * @param {string} method
 * @param {string} route
 * @param {object} [body]
 * @param {string} [idempotencyKey]
 * @returns {Promise<Reply>}
 */
export function write(method, route, body, idempotencyKey, timeout = timing.write) {
  return new Exchange({ writes: true, signal: forever, timeout, idempotencyKey }).whole("json", method, route, body);
}

/**
 * @template Reply
 * @param {string} route
 * @param {object} [body]
 * @param {string} [idempotencyKey]
 * @returns {Promise<Reply>}
 */
export function post(route, body, idempotencyKey, timeout = timing.write) {
  return write("POST", route, body, idempotencyKey, timeout);
}

/**
 * @param {string} route
 * @returns {Promise<Blob>}
 */
export function blob(route, signal = page.signal, timeout = timing.write) {
  return new Exchange({ writes: false, signal, timeout }).whole("blob", "GET", route);
}

/**
 * @param {string} route
 * @param {Query} query
 * @param {string} filename
 */
export async function download(route, query, filename, signal = page.signal) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await blob(route + queryString(query), signal, timing.slow));
  link.download = filename;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Yields the server-sent events of a turn, up to its result. Aborting it hangs up on the turn.
 * @param {string} route
 * @param {object} body
 * @param {{signal?: AbortSignal, idempotencyKey?: string}} options
 * @returns {AsyncGenerator<StreamEvent>}
 */
export async function* stream(route, body, { signal = page.signal, idempotencyKey } = {}) {
  const exchange = new Exchange({ writes: true, signal, timeout: timing.write, idempotencyKey });
  try {
    const response = await exchange.send("POST", route, { ...body, stream: true });
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    for (let piece = await reader?.read(); piece?.value !== undefined; piece = await reader?.read()) {
      exchange.extend();
      const blocks = (pending + piece.value).split("\n\n");
      pending = blocks.pop() ?? "";
      for (const block of blocks) {
        const fields = new Map(block.split("\n").map((line) => [line.split(":", 1)[0], line.slice(line.indexOf(":") + 2)]));
        const data = fields.get("data");
        if (!data) continue;
        const event = { name: fields.get("event"), ...JSON.parse(data) };
        if (event.name === "error") throw new ApiError(500, event.error.message, event.error);
        yield event;
        if (event.name === "result") return;
      }
    }
    throw exchange.unanswered("The connection ended before the turn did.");
  } catch (error) {
    throw exchange.explain(error);
  } finally {
    exchange.end();
  }
}
