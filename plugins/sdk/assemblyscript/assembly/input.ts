import { HistoryAttachment, WithAttachments } from "./attachment";
import { Claim } from "./claim";
import { Envelope } from "./envelope";
import { Json, View, view, viewOrNull, views } from "./json";
import { Problem } from "./reply";

/** What the host says in a turn. */
export class TurnInput extends WithAttachments {
  /** The same across repairs and retries, so it serves as an idempotency key. */
  get id(): string {
    return this.string("id");
  }

  get conversation(): string {
    return this.string("conversation");
  }

  get user(): string {
    return this.string("user");
  }

  get message(): string {
    return this.string("message");
  }

  /** The JSON that came with the message, such as a click on a widget. */
  get data(): Json {
    return this.json.get("data");
  }

  get history(): Message[] {
    return views<Message>(this.json.get("history"));
  }

  get historyOmitted(): i32 {
    return <i32>this.number("history_omitted");
  }

  /** The files of the user's earlier messages that the agent may read. */
  get historyAttachments(): HistoryAttachment[] {
    return views<HistoryAttachment>(this.json.get("history_attachments"));
  }

  /** There from a handoff until the conversation moves on. */
  get envelope(): Envelope | null {
    return viewOrNull<Envelope>(this.json.get("envelope"));
  }

  /** The envelope is a task, to be answered with a result. */
  get delegated(): bool {
    return this.json.get("delegated").asBool();
  }

  /** The constraints of every envelope that led here. */
  get inherited(): Constraint[] {
    return views<Constraint>(this.json.get("inherited"));
  }

  /** There only when the agent is asked to repair a refused transfer. */
  get rejection(): Rejection | null {
    return viewOrNull<Rejection>(this.json.get("rejection"));
  }

  /** What the calling application said of the user, and the shared facts, under the granted keys. */
  get context(): Json {
    return this.json.get("context");
  }

  /** The author of each key of `context` that an agent shared. The others are the application's. */
  get sharedBy(): Json {
    return this.json.get("shared_by");
  }

  /** The version of the agent that wrote the state. */
  get stateVersion(): string {
    return this.string("state_version");
  }

  /** The operator's settings. */
  get config(): Json {
    return this.json.get("config");
  }

  /** The imports that need a grant, have one, and are available now. */
  get can(): string[] {
    return this.strings("can");
  }

  /** The inputs of the envelope, which are null if there is none. */
  get inputs(): Json {
    return this.json.get("envelope").get("inputs");
  }

  /** Whether an import, such as "model", is granted and available now. */
  allowed(name: string): bool {
    return this.can.includes(name);
  }

  /** What the agent behind a role asks of an envelope. */
  target(role: string): Target {
    return view<Target>(this.json.get("targets").get(role));
  }

  /** The inputs that the agent behind a role requires, at the top level of its schema. */
  requiredInputs(role: string): string[] {
    return this.target(role).accepts.get("required").asStrings();
  }

  /** The envelope's claims that are weak or stale: those to check again before acting on them. */
  doubtful(minimum: f64, maxAgeMilliseconds: i64): Claim[] {
    const claims = views<Claim>(this.json.get("envelope").get("claims"));
    const doubtful: Claim[] = [];
    for (let i = 0; i < claims.length; i++) {
      if (claims[i].isWeak(minimum) || claims[i].isStale(maxAgeMilliseconds))
        doubtful.push(claims[i]);
    }
    return doubtful;
  }
}

/** One entry of a turn's history. */
export class Message extends View {
  get role(): string {
    return this.string("role");
  }

  get text(): string {
    return this.string("text");
  }

  /** The author, when it is another agent. */
  get agent(): string {
    return this.string("agent");
  }

  /** The target to which this agent handed that turn. */
  get transferredTo(): string {
    return this.string("transferred_to");
  }

  /** How many files came with a user's message. */
  get attached(): i32 {
    return <i32>this.number("attached");
  }
}

/** A constraint that stays in force, with the agent that set it. */
export class Constraint extends View {
  get from(): string {
    return this.string("from");
  }

  get constraint(): string {
    return this.string("constraint");
  }
}

/** Why a transfer was refused. */
export class Rejection extends View {
  get to(): string {
    return this.string("to");
  }

  get attempt(): i32 {
    return <i32>this.number("attempt");
  }

  /** The envelope as it was sent. */
  get envelope(): Json {
    return this.json.get("envelope");
  }

  get problems(): Problem[] {
    return views<Problem>(this.json.get("problems"));
  }
}

/** What the agent behind a role asks of an envelope. */
export class Target extends View {
  /** A JSON Schema for the inputs. */
  get accepts(): Json {
    return this.json.get("accepts");
  }

  /** The optional fields that the operator requires. */
  get require(): string[] {
    return this.strings("require");
  }
}
