import { kv } from "./baton_v1";
import { Json } from "./json";
import { Link } from "./link";
import { Reply, open } from "./reply";

/**
 * Storage that is private to this agent and user. Unlike state it outlasts the conversation, and a
 * change takes effect at once, even if the turn then fails. A change gives whether the key was there.
 */
export class Store {
  constructor(private link: Link) {}

  /** The value is null if the key is not there. */
  get(key: string): Reply<Json> {
    return open<Json>(this.call("get", key), (ok: Json): Json => ok.get("value"));
  }

  set<T>(key: string, value: T): Reply<bool> {
    return this.change("set", key, Json.object().set("value", value));
  }

  /** Stores a value only if the key holds `old`, null meaning nothing. It is a "conflict" otherwise. */
  swap<T>(key: string, old: Json, value: T): Reply<bool> {
    const request = Json.object().set("value", value);
    return this.change("set", key, request.set("expect", old).set("expect_absent", old.isNull));
  }

  delete(key: string): Reply<bool> {
    return this.change("delete", key, Json.object());
  }

  keys(prefix: string = ""): Reply<string[]> {
    return open<string[]>(this.call("list", prefix), (ok: Json): string[] =>
      ok.get("keys").asStrings(),
    );
  }

  private change(op: string, key: string, request: Json): Reply<bool> {
    return open<bool>(this.call(op, key, request), (ok: Json): bool => ok.get("found").asBool());
  }

  private call(op: string, key: string, request: Json = Json.object()): Json {
    return this.link.call("kv", kv, request.set("op", op).set("key", key));
  }
}
