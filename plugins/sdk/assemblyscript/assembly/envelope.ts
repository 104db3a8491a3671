import { Claim } from "./claim";
import { Json, View, viewOrNull, views } from "./json";
import { json } from "./parse";

/**
 * What one agent hands to another. Each building method changes the envelope and returns it. The
 * host refuses an envelope without a `doneWhen`.
 */
export class Envelope extends View {
  /** The task should make sense to an agent that has not read the conversation. */
  constructor(task: string = "") {
    super();
    this.json.set("version", 1).set("task", task).set("inputs", Json.object());
    this.json.set("constraints", Json.array()).set("done_criteria", Json.array());
  }

  get version(): i32 {
    return <i32>this.number("version");
  }

  get task(): string {
    return this.string("task");
  }

  get inputs(): Json {
    return this.json.get("inputs");
  }

  get constraints(): string[] {
    return this.strings("constraints");
  }

  get doneCriteria(): string[] {
    return this.strings("done_criteria");
  }

  get decisions(): Decision[] {
    return views<Decision>(this.json.get("decisions"));
  }

  get claims(): Claim[] {
    return views<Claim>(this.json.get("claims"));
  }

  get notChecked(): string[] {
    return this.strings("not_checked");
  }

  /** In a delegation, the JSON Schema of the answer. */
  get returnFormat(): Json {
    return this.json.get("return_format");
  }

  get limits(): Limits | null {
    return viewOrNull<Limits>(this.json.get("limits"));
  }

  /** Stamped by the host. */
  get provenance(): Provenance | null {
    return viewOrNull<Provenance>(this.json.get("provenance"));
  }

  /** Tells "none" from "not stated", for "decisions", "claims" and "not_checked". */
  states(field: string): bool {
    return !this.json.get(field).isNull;
  }

  /** Sets one input. `Turn.requiredInputs` says which a receiver needs. */
  input<T>(name: string, value: T): Envelope {
    this.inputs.set(name, value);
    return this;
  }

  /** Adds a rule that binds the receiver, and every agent after it. */
  constraint(constraint: string): Envelope {
    return this.add("constraints", [constraint]);
  }

  /** Adds a criterion by which the receiver knows that it has finished. */
  doneWhen(criterion: string): Envelope {
    return this.add("done_criteria", [criterion]);
  }

  /** Records something that is settled, so that the receiver need not settle it again. */
  decided(decision: string, reason: string): Envelope {
    return this.withDecisions([new Decision(decision, reason)]);
  }

  /** Adds decisions. An empty list states that there are none. */
  withDecisions(decisions: Decision[]): Envelope {
    return this.add("decisions", decisions);
  }

  /** Adds claims. An empty list states that there are none. */
  withClaims(claims: Claim[]): Envelope {
    return this.add("claims", claims);
  }

  /** Adds things that the agent did not look at. An empty list states that there are none. */
  withNotChecked(things: string[]): Envelope {
    return this.add("not_checked", things);
  }

  /** Sets the JSON Schema of a delegate's answer. Every delegation needs one. */
  returns(schema: string): Envelope {
    this.json.set("return_format", json(schema));
    return this;
  }

  /** Narrows what a delegate may do. */
  limit(limits: Limits): Envelope {
    this.json.set("limits", limits);
    return this;
  }

  private add<T>(key: string, values: T[]): Envelope {
    this.json.append(key, values);
    return this;
  }
}

/** Something that the sender settled. */
export class Decision extends View {
  constructor(decision: string = "", reason: string = "") {
    super();
    this.json.set("decision", decision).set("reason", reason);
  }

  get decision(): string {
    return this.string("decision");
  }

  get reason(): string {
    return this.string("reason");
  }
}

/** Narrows what a delegate may do. A negative number sets no limit. */
export class Limits extends View {
  constructor(deny: string[] = [], modelCalls: i32 = -1, seconds: f64 = -1) {
    super();
    this.json.set("deny", deny);
    if (modelCalls >= 0) this.json.set("model_calls", modelCalls);
    if (seconds >= 0) this.json.set("seconds", seconds);
  }

  /** Imports that the delegate may not call. */
  get deny(): string[] {
    return this.strings("deny");
  }

  get modelCalls(): i32 {
    return <i32>this.json.get("model_calls").asNumber(-1);
  }

  get seconds(): f64 {
    return this.json.get("seconds").asNumber(-1);
  }
}

/** The host's word on where an envelope came from. */
export class Provenance extends View {
  get id(): string {
    return this.string("id");
  }

  get from(): string {
    return this.string("from");
  }

  get version(): string {
    return this.string("version");
  }

  get digest(): string {
    return this.string("digest");
  }

  get turn(): i32 {
    return <i32>this.number("turn");
  }

  get inputHash(): string {
    return this.string("input_hash");
  }

  /** The id of the envelope that the sender was working under, if any. */
  get parent(): string {
    return this.string("parent");
  }

  get at(): string {
    return this.string("at");
  }
}
