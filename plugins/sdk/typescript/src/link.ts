// How a plugin meets its host. The guest runtime and a plugin each bundle their own copy of this file,
// so nothing here may rest on the identity of a class or on a variable.
import type { Capability, RefusalCode } from "./wire/calls.js";

export type Awaitable<T> = T | Promise<T>;

export interface Link {
  /** Exchanges JSON texts. There is no reply if the module does not import the capability. */
  call(capability: Capability, request: string): string | undefined | Promise<string>;
  /** Describes an exception for the log, with its stack. */
  explain(error: unknown): string;
}

export type ExportName = "describe" | "handle" | "scope" | "transfers" | "accept" | "guard";

export type Exports = {
  [Name in ExportName]?: (input: string, link: Link) => Awaitable<string>;
};

/** The key under which an Agent or a Guard holds its exports. */
export const EXPORTS: unique symbol = Symbol.for("baton.exports");

/** The host's refusal of a call. */
export class HostError extends Error {
  override readonly name: string = "HostError";
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "HostError";
  }
}

/** Whether an error is the host's refusal, or a `fetch` that failed of one, with any given code. */
export function isRefusal(error: unknown, code?: RefusalCode): boolean {
  const refusal = error instanceof TypeError ? error.cause : error;
  return refusal instanceof HostError && (code === undefined || refusal.code === code);
}

const NEEDS: Partial<Record<Capability, string>> = {
  model: "model: true",
  kv: "kv: true",
  http: 'http: ["https://…/"]',
  tool: 'tools: ["server/tool"]',
  delegate: 'delegate: ["role"]',
  attachment: 'attachments: ["type/subtype"]',
};

function undeclared(capability: Capability): HostError {
  const need = NEEDS[capability];
  return new HostError(
    "denied",
    need
      ? `${capability} is not among the plugin's needs; add needs: { ${need} }`
      : `a guard cannot call ${capability}`,
  );
}

/** The host refuses half of a surrogate pair, which `slice` can leave, so that becomes U+FFFD. */
export function toJson(document: object): string {
  const json = JSON.stringify(document);
  if (!json.includes("\\ud")) return json;
  return json.replace(/\\(?:\\|(ud[89a-f]..))/g, (escaped, half) => (half ? "\uFFFD" : escaped));
}

export async function call<Ok>(link: Link, capability: Capability, request: object): Promise<Ok> {
  const sent = link.call(capability, toJson(request));
  // QuickJS loses the caller's frames at an await, so the real host's reply is read without one.
  const text = typeof sent === "object" ? await sent : sent;
  if (text === undefined) throw undeclared(capability);
  const { ok, error } = JSON.parse(text);
  if (error) throw new HostError(error.code, error.message);
  for (const key in ok) if (ok[key] === null) delete ok[key];
  return ok;
}

/** Applies `next` at once to a value that is no promise, which spares a call the job queue. */
export function whenReady<A, B>(value: A | PromiseLike<A>, next: (value: A) => B): Awaitable<B> {
  return isThenable(value) ? Promise.resolve(value).then(next) : next(value);
}

export function isThenable<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | undefined)?.then === "function";
}

export function messageOf(error: unknown): string {
  if (error instanceof HostError) return `${error.code}: ${error.message}`;
  return error instanceof Error ? error.message : String(error);
}
