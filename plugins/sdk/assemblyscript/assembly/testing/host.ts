import { Agent, Reject } from "../agent";
import { Envelope } from "../envelope";
import { Json, view } from "../json";
import { Link, Script } from "../link";
import { Outcome } from "../outcome";
import { json } from "../parse";
import { Problem } from "../reply";
import { ok, refused } from "./replies";

/** One conversation with one agent, which has at first been granted nothing. */
export class Host extends Script {
  /** What the next turn starts from. Set its "config", "context" and "targets" as the test needs. */
  turn: Json = Json.object().set("conversation", "conversation").set("user", "user");
  /** The agent's storage: an object, or null while it is denied. */
  kv: Json = new Json();

  /** The imports that the last turn called, in order, and what it asked of each. */
  calls: string[] = [];
  requests: Json[] = [];
  /** What the last turn streamed. */
  emitted: string = "";

  private scripts: Json = Json.object();
  private last: Outcome = new Outcome();
  private turns: i32 = 0;
  private attempt: i32 = 0;

  constructor(private agent: Agent) {
    super();
  }

  /**
   * Grants an import, which gives these replies in order and then repeats the last. Without a
   * script, `match` is unsure.
   */
  script(name: string, replies: Json[]): Host {
    this.scripts.set(name, replies);
    return this;
  }

  /** Runs one turn. */
  say(message: string): Outcome {
    this.attempt = 0;
    this.turn.set("id", `turn-${++this.turns}`).set("message", message);
    return this.run(new Json());
  }

  /** Refuses the transfer that the agent just made, and returns its second thoughts. */
  reject(problems: Problem[] = []): Outcome {
    assert(this.last.kind == "transfer", "there is no transfer to reject");
    this.turn.set("history", this.turn.get("history").items.slice(0, -2));
    const rejection = Json.object().set("to", this.last.to).set("attempt", ++this.attempt);
    return this.run(
      rejection.set("envelope", this.last.json.get("envelope")).set("problems", problems),
    );
  }

  /** Offers the agent an envelope. If it accepts, the envelope comes with the turns that follow. */
  receive(envelope: Envelope): Reject | null {
    const reject = this.agent.judge(copy(envelope.json));
    if (reject === null) this.turn.set("envelope", envelope);
    return reject;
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

  private run(rejection: Json): Outcome {
    this.calls = [];
    this.requests = [];
    this.emitted = "";
    const turn = copy(this.turn).set("rejection", rejection);
    const granted = ["model", "http", "kv", "tool", "delegate"];
    for (let i = 0; i < granted.length; i++) {
      const name = granted[i];
      if (!this.scripts.get(name).isNull || (name == "kv" && !this.kv.isNull))
        turn.append("can", [name]);
    }
    this.last = view<Outcome>(copy(this.agent.answer(turn, new Link(this))));
    this.advance(this.last);
    return this.last;
  }

  /** Does to the next turn what the real host does after an outcome. */
  private advance(outcome: Outcome): void {
    const next = this.turn;
    const asked = Json.object().set("role", "user").set("text", next.get("message"));
    const answered = Json.object()
      .set("role", "assistant")
      .set("text", this.emitted + outcome.text);
    next.append("history", [asked, answered.set("transferred_to", outcome.json.get("to"))]);
    if (outcome.kind == "done" || outcome.kind == "error") {
      next.delete("state").delete("envelope").delete("inherited");
    } else if (outcome.json.keys.includes("state")) {
      next.set("state", outcome.json.get("state"));
      next.set("state_version", this.agent.identity.json.get("version"));
    }
    if (next.get("state").isNull) next.delete("state_version");
  }
}

function copy(value: Json): Json {
  return json(value.toString());
}
