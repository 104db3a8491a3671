import { Envelope } from "./envelope";
import { Json, View, viewOrNull } from "./json";

/** How a handler ends its part of a turn. */
export class Outcome extends View {
  /** Answers the user, and keeps the conversation. */
  static reply(text: string): Outcome {
    return Outcome.of("reply").withText(text);
  }

  /** Answers the user, and gives the conversation back. The agent's state is dropped. */
  static done(text: string): Outcome {
    return Outcome.of("done").withText(text);
  }

  /**
   * Hands the turn to a role in the agent's transfer table. ROUTER and HUMAN need no envelope. If
   * the transfer is refused, the handler is called again with `Turn.rejection`.
   */
  static transfer(to: string, envelope: Envelope | null = null): Outcome {
    const outcome = Outcome.of("transfer").put("to", to);
    return envelope === null ? outcome : outcome.put<Envelope>("envelope", envelope);
  }

  /** Ends the turn as failed. The operator reads the message; the user does not. */
  static fail(message: string): Outcome {
    return Outcome.of("error").put("message", message);
  }

  /** Answers a delegated task with a value in the envelope's return format. */
  static completed<T>(value: T): Outcome {
    return Outcome.result("done", value);
  }

  /** Answers a delegated task that cannot be done. */
  static blocked(why: string): Outcome {
    return Outcome.result("blocked", why);
  }

  /** Answers a delegated task with a question, which the caller can put to the user. */
  static needsDecision(question: string): Outcome {
    return Outcome.result("needs_decision", question);
  }

  /** Answers a delegated task in full, with what was changed and what was not verified. */
  static result<T>(
    status: string,
    value: T,
    changed: string[] = [],
    unverified: string[] = [],
  ): Outcome {
    const result = Json.object().set("status", status).set("value", value);
    return Outcome.of("result").put(
      "result",
      result.set("changed", changed).set("unverified", unverified),
    );
  }

  private static of(kind: string): Outcome {
    return new Outcome().put("kind", kind);
  }

  /** "reply", "done", "transfer", "result" or "error". */
  get kind(): string {
    return this.string("kind");
  }

  get text(): string {
    return this.string("text");
  }

  get data(): Json {
    return this.json.get("data");
  }

  get to(): string {
    return this.string("to");
  }

  get envelope(): Envelope | null {
    return viewOrNull<Envelope>(this.json.get("envelope"));
  }

  get result(): Json {
    return this.json.get("result");
  }

  get message(): string {
    return this.string("message");
  }

  /** The facts for other agents, as `Turn.share` noted them. */
  get share(): Json {
    return this.json.get("share");
  }

  /** The ids of the files for the user, as `Turn.attach` noted them. */
  get attachments(): string[] {
    return this.strings("attachments");
  }

  /** Sets the text, which follows whatever was streamed. A transfer's is shown once acknowledged. */
  withText(text: string): Outcome {
    return this.put("text", text);
  }

  /** Adds data for the calling application. */
  withData<T>(data: T): Outcome {
    return this.put("data", data);
  }

  private put<T>(key: string, value: T): Outcome {
    this.json.set(key, value);
    return this;
  }
}
