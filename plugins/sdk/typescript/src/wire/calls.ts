import type { JsonSchema, Open } from "./declaration.js";
import type { Outcome } from "./turn.js";

export type Capability =
  "log" | "emit" | "match" | "model" | "http" | "kv" | "tool" | "delegate" | "attachment";

export type RefusalCode = Open<"denied" | "invalid" | "limit" | "conflict" | "unavailable">;

export type LogLevel = "debug" | "info" | "warn" | "error";

export type Match = { confidence: number } & (
  | { verdict: "mine"; topic: string }
  | { verdict: "transfer"; to: string }
  | { verdict: "unsure" }
);

export interface ModelRequest {
  system?: string;
  /** Used in place of the turn's history and message. */
  messages?: readonly ChatMessage[];
  /** Follows them, so that a tool loop need not send the history back. */
  append?: readonly ChatMessage[];
  tools?: readonly ToolDefinition[];
  response_schema?: JsonSchema;
  stream?: boolean;
  /** Adds the agent's declaration and envelope, and the tools that transfer and finish. */
  transfers?: boolean;
  last_round?: boolean;
}

export interface ModelReply {
  message: ChatMessage;
  /** Ready to return. There is none when the model called one of the agent's own tools. */
  outcome?: Outcome;
}

/** A message in the shape of Chat Completions. */
export interface ChatMessage {
  role: Open<"system" | "user" | "assistant" | "tool">;
  content: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  /** The ids of files that the model is shown with a user's or a tool's message. */
  attachments?: readonly string[];
}

export interface ToolCall {
  id: string;
  type: string;
  /** `arguments` is JSON text, which a model may have malformed. */
  function: { name: string; arguments: string };
  extra_content?: unknown;
}

export interface ToolDefinition {
  type: "function";
  function: { name: string; description?: string; parameters?: JsonSchema };
  /** An operator's tool, as `server/tool`, whose server supplies a missing description or schema. */
  describes?: string;
}

export interface HttpRequest {
  url: string;
  method?: string;
  /** A value may hold `{{secret:NAME}}`. */
  headers?: Record<string, string>;
  body?: string;
  body_base64?: string;
}

/** The body is in `body_base64` when it is not UTF-8. */
export interface HttpReply {
  status: number;
  headers?: Record<string, string>;
  body?: string;
  body_base64?: string;
}

export interface KvRequest {
  op: "get" | "set" | "delete" | "list";
  key: string;
  value?: unknown;
  expect?: unknown;
  expect_absent?: boolean;
}

export interface KvReply {
  found: boolean;
  value?: unknown;
  keys?: string[];
}

export interface ToolRequest {
  /** `server/tool`. */
  name: string;
  arguments?: Record<string, unknown>;
}

export interface ToolReply {
  content: string;
  structured?: unknown;
  /** The tool ran, and reported a failure of its own. */
  is_error?: boolean;
  /** How many files the result has, whether or not the plugin may read them. */
  attached?: number;
  attachments?: Attachment[];
}

/** A reference to a file, whose bytes stay in the host. */
export interface Attachment {
  /** It is the same for every agent, so it can be passed on in an envelope. */
  id: string;
  name: string;
  /** A media type such as `image/png`, which the host has checked against the bytes. */
  type: string;
  size: number;
}

export type AttachmentRequest =
  | { op: "read"; id: string; offset?: number; length?: number }
  | { op: "create"; name: string; type: string; body_base64?: string };

export interface AttachmentReply {
  attachment: Attachment;
  body_base64?: string;
}
