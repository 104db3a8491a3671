import type { JsonSchema, Open } from "./declaration.js";

/** What one agent hands to another. An absent list means "not stated", and an empty one "none". */
export interface Envelope {
  version: number;
  task: string;
  inputs: Record<string, unknown>;
  constraints: string[];
  done_criteria: string[];
  decisions?: Decision[];
  claims?: Claim[];
  not_checked?: string[];
  return_format?: JsonSchema;
  limits?: Limits;
  provenance?: Provenance;
}

/** Something that the sender settled, so that the receiver need not. */
export interface Decision {
  decision: string;
  reason: string;
}

/** A fact that the sender passes on, with how far it can be trusted. */
export interface Claim {
  claim: string;
  basis: Open<"observed" | "inferred">;
  confidence: number;
  source: string;
  /** A time in RFC 3339. */
  checked_at: string;
  caveats: string[];
}

/** Narrows what a delegate may do. */
export interface Limits {
  deny?: string[];
  model_calls?: number;
  seconds?: number;
}

/** The host's word on where an envelope came from. */
export interface Provenance {
  id: string;
  from: string;
  version: string;
  digest: string;
  turn: number;
  input_hash: string;
  parent?: string;
  at: string;
}

/** A receiver's reason for refusing an envelope, from which the sender can mend it. */
export interface Reject {
  field: string;
  reason: string;
}

export interface Problem extends Reject {
  code: string;
}

/** A delegate's answer. Unless it is `done`, the value says what stands in the way. */
export type Result<Value = unknown> = { changed: string[]; unverified: string[] } & (
  | { status: "done"; value: Value }
  | { status: "blocked" | "needs_decision"; value?: unknown }
);

/** A task's result, or the error that took its place. */
export type TaskResult<Value = unknown> =
  | (Result<Value> & { error?: undefined })
  | { status?: undefined; error: { code: string; message: string; problems?: Problem[] } };
