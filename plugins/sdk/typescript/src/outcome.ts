import { type FileRef, idOf } from "./attachment.js";
import { type EnvelopeDraft, writeEnvelope } from "./envelope.js";
import { messageOf } from "./link.js";
import type { Envelope, Result } from "./wire/envelope.js";
import type { Outcome } from "./wire/turn.js";

// The mark tells a tool's outcome from data that happens to have a `kind`. It survives a spread, and
// JSON leaves it out.
const MARK = Symbol("outcome");

export function marked(outcome: Outcome): Outcome {
  (outcome as Outcome & { [MARK]: true })[MARK] = true;
  return outcome;
}

export function isOutcome(value: unknown): value is Outcome {
  return typeof value === "object" && value !== null && MARK in value;
}

interface Extras {
  /** Any JSON, for the calling application. */
  data?: unknown;
  /** Facts for other agents. A null withdraws one. */
  share?: Record<string, unknown>;
  /** Files for the user. */
  attachments?: readonly FileRef[];
}

function withExtras(outcome: Outcome, extras: Extras | undefined): Outcome {
  if (!extras) return marked(outcome);
  const { data, share, attachments } = extras;
  return marked({ ...outcome, data, share, attachments: attachments?.map(idOf) });
}

/** What a handler and its tools have noted for the outcome that ends the call. */
export interface Noted {
  data?: unknown;
  share: Map<string, unknown>;
  attachments: string[];
}

/** The outcome's own data and facts replace those that were noted. */
export function withNoted(outcome: Outcome, { data, share, attachments }: Noted): Outcome {
  if (outcome.kind === "result" || outcome.kind === "error") return outcome;
  const whole = { ...outcome, data: outcome.data ?? data };
  if (share.size > 0) whole.share = { ...Object.fromEntries(share), ...outcome.share };
  if (attachments.length > 0) {
    whole.attachments = [...new Set([...attachments, ...(outcome.attachments ?? [])])];
  }
  return whole;
}

/** Answers the user, and keeps the conversation. */
export function reply(text: string, extras?: Extras): Outcome {
  return withExtras({ kind: "reply", text }, extras);
}

/** Answers the user, and gives the conversation back. The agent's state is dropped. */
export function done(text: string, extras?: Extras): Outcome {
  return withExtras({ kind: "done", text }, extras);
}

/**
 * Hands the turn to a role among the agent's handoffs. Only "router" and "human" need no envelope.
 * `text` is shown once the receiver has accepted. If it refuses, the handler runs again with
 * `turn.rejection`.
 */
export function transfer(
  to: string,
  envelope?: EnvelopeDraft | Partial<Envelope>,
  extras?: Extras & { text?: string },
): Outcome {
  const written = envelope && writeEnvelope(envelope);
  return withExtras({ kind: "transfer", to, envelope: written, text: extras?.text }, extras);
}

/** Ends the turn, or a guard's check, as failed. The operator reads the cause; the user does not. */
export function fail(cause: unknown): Outcome & { kind: "error" } {
  return marked({ kind: "error", message: messageOf(cause) }) as Outcome & { kind: "error" };
}

/** What a delegate changed, and what it did not verify. */
interface Report {
  changed?: string[];
  unverified?: string[];
}

function result(status: Result["status"], value: unknown, report: Report = {}): Outcome {
  const { changed = [], unverified = [] } = report;
  return marked({ kind: "result", result: { status, value, changed, unverified } });
}

/** Answers a delegated task with a value in the envelope's return format. */
export function completed(value: unknown, report?: Report): Outcome {
  return result("done", value, report);
}

/** Answers a delegated task that cannot be done. */
export function blocked(why: unknown, report?: Report): Outcome {
  return result("blocked", why, report);
}

/** Answers a delegated task with a question, which the caller can put to the user. */
export function needsDecision(question: unknown, report?: Report): Outcome {
  return result("needs_decision", question, report);
}
