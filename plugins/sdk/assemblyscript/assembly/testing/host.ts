import { Agent, Reject } from "../agent";
import { Attachment } from "../attachment";
import { Envelope } from "../envelope";
import { Json, view } from "../json";
import { Link } from "../link";
import { Outcome } from "../outcome";
import { Problem } from "../reply";
import { Imports, copy, enclose } from "./imports";

/** One conversation with one agent, which has at first been granted nothing. */
export class Host extends Imports {
  /** What the next turn starts from. Set its "config", "context" and "targets" as the test needs. */
  turn: Json = Json.object().set("conversation", "conversation").set("user", "user");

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

  /** Runs one turn. `files().add` makes its files. */
  say(message: string, data: Json = new Json(), files: Attachment[] = []): Outcome {
    enclose(this.turn, data, files);
    this.attempt = 0;
    this.turn.set("id", `turn-${++this.turns}`).set("message", message);
    return this.run(new Json());
  }

  /** Refuses the transfer that the agent just made, and returns its second thoughts. */
  reject(problems: Problem[] = []): Outcome {
    assert(this.last.kind == "transfer", "there is no transfer to reject");
    this.turn.set("history", this.turn.get("history").items.slice(0, -2));
    const files = this.turn.get("history_attachments").items;
    this.turn.set(
      "history_attachments",
      files.slice(0, files.length - this.turn.get("attachments").items.length),
    );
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

  private run(rejection: Json): Outcome {
    const turn = this.begin(copy(this.turn).set("rejection", rejection));
    this.last = view<Outcome>(copy(this.agent.answer(turn, new Link(this))));
    this.advance(this.last);
    this.keepFacts(this.last.share);
    return this.last;
  }

  /** Puts facts in the next turn's context, unless the application has said otherwise. */
  private keepFacts(facts: Json): void {
    const identity = this.agent.identity.json;
    const keys = facts.keys;
    for (let i = 0; i < keys.length; i++) {
      const key = keys[i];
      assert(
        identity.get("needs").get("share").asStrings().includes(key),
        `the fact ${key} is not in needsShare`,
      );
      const context = this.turn.get("context");
      const authors = this.turn.get("shared_by");
      if (!context.get(key).isNull && authors.get(key).isNull) continue;
      this.turn.set("context", context.set(key, facts.get(key)));
      this.turn.set("shared_by", authors.set(key, identity.get("name")));
      if (!facts.get(key).isNull) continue;
      context.delete(key);
      authors.delete(key);
    }
  }

  /** Does to the next turn what the real host does after an outcome. */
  private advance(outcome: Outcome): void {
    const next = this.turn;
    const asked = Json.object().set("role", "user").set("text", next.get("message"));
    const files = next.get("attachments").items;
    if (files.length > 0) asked.set("attached", files.length);
    for (let i = 0; i < files.length; i++) {
      next.append("history_attachments", [
        copy(files[i]).set("message", next.get("history").items.length),
      ]);
    }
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
