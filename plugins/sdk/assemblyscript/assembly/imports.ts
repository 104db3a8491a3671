// What the imports match, tool and delegate take and give.

import { WithAttachments } from "./attachment";
import { Envelope } from "./envelope";
import { Json, View, view, viewOrNull } from "./json";
import { Refusal } from "./reply";

/** The local classifier's answer. */
export class Match extends View {
  /** "mine", with a `topic`; "transfer", with a role in `to`; or "unsure". */
  get verdict(): string {
    return this.string("verdict");
  }

  get topic(): string {
    return this.string("topic");
  }

  get to(): string {
    return this.string("to");
  }

  get confidence(): f64 {
    return this.number("confidence");
  }
}

/** A call of one of the operator's tools, which is named `server/tool`. */
export class ToolRequest extends View {
  constructor(name: string = "", args: Json = Json.object()) {
    super();
    this.json.set("name", name).set("arguments", args);
  }

  get name(): string {
    return this.string("name");
  }

  get arguments(): Json {
    return this.json.get("arguments");
  }
}

/** What one of the operator's tools answered. */
export class ToolReply extends WithAttachments {
  get content(): string {
    return this.string("content");
  }

  get structured(): Json {
    return this.json.get("structured");
  }

  /** The tool ran, and reported a failure of its own. */
  get isError(): bool {
    return this.json.get("is_error").asBool();
  }
}

/** Work for a role that the agent needs as a delegate. Its envelope needs `returns`. */
export class Task extends View {
  constructor(to: string = "", envelope: Envelope = new Envelope()) {
    super();
    this.json.set("to", to).set("envelope", envelope);
  }

  get to(): string {
    return this.string("to");
  }

  get envelope(): Envelope {
    return view<Envelope>(this.json.get("envelope"));
  }
}

/** A delegate's answer, or the error that took its place. */
export class TaskResult extends View {
  get error(): Refusal | null {
    return viewOrNull<Refusal>(this.json.get("error"));
  }

  /** "done", "blocked" or "needs_decision". */
  get status(): string {
    return this.string("status");
  }

  get value(): Json {
    return this.json.get("value");
  }

  get changed(): string[] {
    return this.strings("changed");
  }

  get unverified(): string[] {
    return this.strings("unverified");
  }
}
