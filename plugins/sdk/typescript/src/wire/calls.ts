import type { JsonSchema, Open } from "./declaration.js";
import type { Outcome } from "./turn.js";

export type Capability = "log" | "emit" | "match" | "model" | "http" | "kv" | "tool" | "delegate";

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
}
