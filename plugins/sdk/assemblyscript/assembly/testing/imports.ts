import { Json } from "../json";
import { Script } from "../link";
import { json } from "../parse";
import { ok, refused } from "./replies";

/** The scripts behind the imports of a test's host. */
export abstract class Imports extends Script {
  /** The plugin's storage: an object, or null while it is denied. */
  kv: Json = new Json();

  /** The imports that the last run called, in order, and what it asked of each. */
  calls: string[] = [];
  requests: Json[] = [];
  /** What the last run streamed. */
  emitted: string = "";

  protected scripts: Json = Json.object();

  answer(name: string, text: string): string {
    const request = json(text);
    this.calls.push(name);
    this.requests.push(request);
    if (name == "emit") this.emitted += request.get("text").asString();
    const replies = this.scripts.get(name).items;
    if (replies.length > 0) return (replies.length > 1 ? replies.shift() : replies[0]).toString();
    return this.unscripted(name, request).toString();
  }

  private unscripted(name: string, request: Json): Json {
    if (name == "log" || name == "emit") return ok(Json.object());
    if (name == "match") return ok(Json.object().set("verdict", "unsure"));
    if (name == "kv" && !this.kv.isNull) return this.store(request);
    return refused("denied", `the test has no script for ${name}`);
  }

  private store(request: Json): Json {
    const op = request.get("op").asString();
    const key = request.get("key").asString();
    const held = this.kv.get(key);
    const expected = request.get("expect");
    if ((request.get("expect_absent").asBool() || !expected.isNull) && !held.equals(expected)) {
      return refused("conflict", "the key does not hold the expected value");
    }
    const reply = Json.object().set("found", !held.isNull);
    if (op == "get") reply.set("value", held);
    if (op == "set") this.kv.set(key, request.get("value"));
    if (op == "delete") this.kv.delete(key);
    const keys = this.kv.keys.sort();
    for (let i = 0; op == "list" && i < keys.length; i++) {
      if (keys[i].startsWith(key)) reply.append("keys", [keys[i]]);
    }
    return ok(reply);
  }

  /** Forgets the last run, and adds what is granted to the next one's input. */
  protected begin(input: Json): Json {
    this.calls = [];
    this.requests = [];
    this.emitted = "";
    const granted = ["model", "http", "kv", "tool", "delegate"];
    for (let i = 0; i < granted.length; i++) {
      const name = granted[i];
      if (!this.scripts.get(name).isNull || (name == "kv" && !this.kv.isNull))
        input.append("can", [name]);
    }
    return input;
  }
}

export function copy(value: Json): Json {
  return json(value.toString());
}
