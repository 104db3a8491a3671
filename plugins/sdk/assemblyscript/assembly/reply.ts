import { Json, View, view, viewOrNull, views } from "./json";

/** What a host call gave: a value, or the host's refusal. AssemblyScript has no exceptions. */
export class Reply<T> {
  constructor(
    private content: T,
    readonly error: Refusal | null,
  ) {}

  get ok(): bool {
    return this.error === null;
  }

  /** It aborts with the refusal if there was one, so check `ok` where the agent can carry on. */
  get value(): T {
    const error = this.error;
    if (error !== null) throw new Error(error.toString());
    return this.content;
  }

  /** Whether the host refused with a code such as "denied" or "conflict". */
  is(code: string): bool {
    const error = this.error;
    return error !== null && error.code == code;
  }
}

export function open<T>(reply: Json, read: (ok: Json) => T): Reply<T> {
  return new Reply<T>(read(reply.get("ok")), viewOrNull<Refusal>(reply.get("error")));
}

export function openAs<T extends View>(reply: Json): Reply<T> {
  return new Reply<T>(view<T>(reply.get("ok")), viewOrNull<Refusal>(reply.get("error")));
}

/** Why the host refused a call, or why a delegated task has no result. */
export class Refusal extends View {
  get code(): string {
    return this.string("code");
  }

  get message(): string {
    return this.string("message");
  }

  /** For a task, each field at fault. */
  get problems(): Problem[] {
    return views<Problem>(this.json.get("problems"));
  }

  toString(): string {
    return `${this.code}: ${this.message}`;
  }
}

/** One fault in something that an agent wrote. */
export class Problem extends View {
  constructor(code: string = "", field: string = "", reason: string = "") {
    super();
    this.json.set("code", code).set("field", field).set("reason", reason);
  }

  get code(): string {
    return this.string("code");
  }

  /** A path such as `claims[0].source`, or empty when the fault is in the whole. */
  get field(): string {
    return this.string("field");
  }

  get reason(): string {
    return this.string("reason");
  }
}
