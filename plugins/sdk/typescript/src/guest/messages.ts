// Request and Response, with bodies that are held whole: the engine has no streams.
import { AbortSignal } from "./abort.js";

type Content = string | Uint8Array<ArrayBuffer> | null;

/** Copies a body, and names its type in `headers` unless they already do. */
function contentOf(body: unknown, headers: Headers): Content {
  if (body === undefined || body === null) return null;
  if (body instanceof ArrayBuffer) return new Uint8Array(body.slice(0));
  if (ArrayBuffer.isView(body))
    return new Uint8Array(body.buffer, body.byteOffset, body.byteLength).slice();
  const isForm = body instanceof URLSearchParams;
  if (typeof body === "object" && !isForm) {
    throw new TypeError(
      "a body must be a string, bytes or URLSearchParams; for JSON, use JSON.stringify",
    );
  }
  if (!headers.has("content-type")) {
    headers.set(
      "content-type",
      `${isForm ? "application/x-www-form-urlencoded" : "text/plain"};charset=UTF-8`,
    );
  }
  return String(body);
}

class Body {
  readonly headers: Headers;
  readonly #content: Content;
  #used = false;

  /** `body` may be another Body, whose content is then shared. */
  constructor(body: unknown, headers: HeadersInit | undefined) {
    this.headers = new Headers(headers);
    this.#content = body instanceof Body ? body.#unread() : contentOf(body, this.headers);
  }

  get bodyUsed(): boolean {
    return this.#used;
  }

  async text(): Promise<string> {
    return this.#text();
  }

  async json(): Promise<unknown> {
    return JSON.parse(this.#text());
  }

  async bytes(): Promise<Uint8Array<ArrayBuffer>> {
    return this.#bytes();
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return this.#bytes().buffer;
  }

  #unread(): Content {
    if (this.#used)
      throw new TypeError("the body has already been read; clone() it first to read it twice");
    return this.#content;
  }

  #take(): Exclude<Content, null> {
    const content = this.#unread();
    this.#used = content !== null;
    return content ?? "";
  }

  #text(): string {
    const content = this.#take();
    if (typeof content !== "string") return new TextDecoder().decode(content);
    return content.startsWith("\uFEFF") ? content.slice(1) : content;
  }

  #bytes(): Uint8Array<ArrayBuffer> {
    const content = this.#take();
    return typeof content === "string" ? new TextEncoder().encode(content) : content.slice();
  }
}

const STANDARD_METHOD = /^(delete|get|head|options|post|put)$/i;

export class Request extends Body {
  readonly url: string;
  readonly method: string;
  readonly redirect: RequestRedirect;
  readonly signal: AbortSignal;

  constructor(input: Request | URL | string, init?: RequestInit | null) {
    const base = input instanceof Request ? input : undefined;
    super(init?.body ?? base, init?.headers ?? base?.headers);
    const url = base?.url ?? URL.parse(String(input))?.href;
    if (url === undefined)
      throw new TypeError(`${JSON.stringify(String(input))} is not an absolute URL`);
    const method = String(init?.method ?? base?.method ?? "GET");
    this.url = url;
    this.method = STANDARD_METHOD.test(method) ? method.toUpperCase() : method;
    this.redirect = init?.redirect ?? base?.redirect ?? "follow";
    this.signal =
      (init?.signal as AbortSignal | null | undefined) ?? base?.signal ?? new AbortSignal();
    if ((init?.body ?? null) !== null && (this.method === "GET" || this.method === "HEAD")) {
      throw new TypeError(`a ${this.method} request cannot have a body; set its method`);
    }
  }

  clone(): Request {
    return new Request(this);
  }
}

export class Response extends Body {
  readonly status: number;
  readonly statusText: string;
  readonly url: string = "";
  readonly redirected: boolean = false;
  readonly type: ResponseType = "default";

  constructor(body?: unknown, init?: ResponseInit | null) {
    super(body, init?.headers);
    this.status = init?.status ?? 200;
    this.statusText = init?.statusText ?? "";
    if (!(this.status >= 200 && this.status <= 599)) {
      throw new RangeError(`a status must be from 200 to 599, and is ${this.status}`);
    }
  }

  static json(value: unknown, init?: ResponseInit): Response {
    const headers = new Headers(init?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...init, headers });
  }

  get ok(): boolean {
    return this.status >= 200 && this.status <= 299;
  }

  clone(): Response {
    const { headers, status, statusText, url } = this;
    return Object.assign(new Response(this, { headers, statusText }), { status, url });
  }
}

/** Clients such as openai's ask whether each body is one of these, without asking whether the class exists. */
export class FormData {
  constructor() {
    throw new TypeError("a plugin has no FormData; send a string, bytes or URLSearchParams");
  }
}
