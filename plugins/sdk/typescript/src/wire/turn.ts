import type { Attachment, HttpRequest, ToolRequest } from "./calls.js";
import type { JsonSchema, Open } from "./declaration.js";
import type { Envelope, Problem, Result } from "./envelope.js";

/** What comes with the text of a turn, or of a guard's input. */
export interface Enclosures {
  data?: unknown;
  attached?: number;
  attachments?: Attachment[];
}

/** The input of `baton_handle`, which a `Turn` reads. */
export interface TurnDocument extends Enclosures {
  id: string;
  conversation: string;
  user: string;
  message: string;
  history?: Message[];
  history_omitted?: number;
  history_attachments?: HistoryAttachment[];
  envelope?: Envelope;
  delegated?: boolean;
  inherited?: Constraint[];
  rejection?: Rejection;
  targets?: Record<string, Target>;
  context?: Record<string, unknown>;
  shared_by?: Record<string, string>;
  state?: unknown;
  state_version?: string;
  config?: Record<string, unknown>;
  can?: string[];
}

export interface Message {
  role: Open<"user" | "assistant">;
  text: string;
  /** The author, when it is another agent. */
  agent?: string;
  /** The target to which this agent handed that turn. */
  transferred_to?: string;
  /** How many files came with a user's message. */
  attached?: number;
}

export interface HistoryAttachment extends Attachment {
  /** The index in the history of the message that it came with. */
  message: number;
}

export interface Constraint {
  from: string;
  constraint: string;
}

/** Why a transfer was refused. */
export interface Rejection {
  to: string;
  attempt: number;
  /** The envelope as it was sent, with its faults. */
  envelope?: Partial<Envelope>;
  problems: Problem[];
}

/** What the agent behind a role asks of an envelope. */
export interface Target {
  accepts?: JsonSchema;
  /** The optional envelope fields that the operator requires for this receiver. */
  require?: string[];
}

/** How a handler ends its part of a turn. */
export interface Outcome {
  kind: "reply" | "done" | "transfer" | "result" | "error";
  text?: string;
  data?: unknown;
  to?: string;
  envelope?: Envelope;
  result?: Result;
  message?: string;
  state?: unknown;
  /** Facts for other agents. A null withdraws one. */
  share?: Record<string, unknown>;
  /** The ids of files for the user. */
  attachments?: string[];
}

/** The input of `baton_guard`, which a `GuardInput` reads. */
export interface GuardDocument extends Enclosures {
  at: Open<"message" | "reply" | "envelope" | "tool" | "http">;
  agent?: string;
  text?: string;
  envelope?: Envelope;
  to?: string;
  request?: ToolRequest | HttpRequest;
  config?: Record<string, unknown>;
  can?: string[];
}

/** A guard's answer. */
export interface Verdict {
  verdict: "allow" | "block" | "rewrite" | "error";
  reason?: string;
  text?: string;
}
