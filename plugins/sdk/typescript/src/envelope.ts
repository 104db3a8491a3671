import type { Claim, Decision, Envelope } from "./wire/envelope.js";

/** What an agent writes of an envelope. An absent list means "not stated", and an empty one "none". */
export interface EnvelopeDraft {
  /** It should make sense to an agent that has not read the conversation. */
  task: string;
  /** How the receiver knows that it has finished. */
  doneWhen: string | readonly string[];
  /** `turn.requiredInputs` says which a receiver needs. */
  inputs?: Record<string, unknown>;
  /** Rules that bind the receiver, and every agent after it. */
  constraints?: readonly string[];
  decisions?: readonly Decision[];
  /** Made by `observed` and `inferred`, or passed on as they came. */
  claims?: readonly Claim[];
  notChecked?: readonly string[];
}

/** Takes a draft, or an envelope that came from the host. The host names any fault in the result. */
export function writeEnvelope(draft: EnvelopeDraft | Partial<Envelope>): Envelope {
  const { doneWhen, notChecked, inputs, constraints, ...rest } = draft as Partial<
    EnvelopeDraft & Envelope
  >;
  return {
    version: 1,
    ...rest,
    inputs: inputs ?? {},
    constraints: constraints ?? [],
    done_criteria: typeof doneWhen === "string" ? [doneWhen] : (doneWhen ?? rest.done_criteria),
    not_checked: notChecked ?? rest.not_checked,
  } as Envelope;
}
