import { Attachment } from "../attachment";
import { Json } from "../json";
import { Script } from "../link";
import { json } from "../parse";
import { Files } from "./files";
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
  private stored: Files | null = null;

  /** Grants `attachment`, and gives the files that the plugin may read, or has created. */
  files(): Files {
    if (this.stored === null) this.stored = new Files();
    return this.stored!;
  }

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
    if (name == "attachment" && this.stored !== null) return this.files().serve(request);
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
    if (this.stored !== null || !this.scripts.get("attachment").isNull)
      input.append("can", ["attachment"]);
    return input;
  }
}

export function copy(value: Json): Json {
  return json(value.toString());
}

/** Sets what comes with the text of a turn or of a guard's input. */
export function enclose(input: Json, data: Json, files: Attachment[]): Json {
  return input.set("data", data).set("attached", files.length).set("attachments", files);
}
