import { call, type Link } from "./link.js";
import { type Infer, parse, type Schema } from "./schema.js";
import type { KvReply, KvRequest } from "./wire/calls.js";

/**
 * Storage that is private to this plugin and this user, and outlasts the conversation. A value is any
 * JSON but null. A write takes effect at once, even if the turn then fails.
 */
export class Kv {
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  /** Reads a value, through any schema. It is undefined if the key holds nothing. */
  async get<S extends Schema>(key: string, schema?: S): Promise<Infer<S> | undefined> {
    const { found, value } = await this.#call({ op: "get", key });
    if (!found) return undefined;
    return schema ? parse(`the value of ${key}`, schema, value) : (value as Infer<S>);
  }

  async set(key: string, value: unknown): Promise<void> {
    await this.#call({ op: "set", key, value });
  }

  /** Stores `value` only if the key holds `old` or, for undefined, nothing. Otherwise it is a `conflict`. */
  async swap(key: string, old: unknown, value: unknown): Promise<void> {
    const condition = old === undefined || old === null ? { expect_absent: true } : { expect: old };
    await this.#call({ op: "set", key, value, ...condition });
  }

  async delete(key: string): Promise<void> {
    await this.#call({ op: "delete", key });
  }

  async keys(prefix: string = ""): Promise<string[]> {
    return (await this.#call({ op: "list", key: prefix })).keys ?? [];
  }

  #call(request: KvRequest): Promise<KvReply> {
    return call(this.#link, "kv", request);
  }
}
