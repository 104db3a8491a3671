/// <reference path="./data.d.ts" />

export { Agent, type AgentOptions } from "./agent.js";
export type { Prompt } from "./ask.js";
export type { ByteRange, FileRef } from "./attachment.js";
export type { Caller, Extraction } from "./caller.js";
export { inferred, isStale, isWeak, observed } from "./claims.js";
export type { Task } from "./delegate.js";
export type { EnvelopeDraft } from "./envelope.js";
export {
  allow,
  block,
  type Check,
  Guard,
  type GuardInput,
  type GuardOptions,
  rewrite,
} from "./guard.js";
export type { Kv } from "./kv.js";
export { HostError, isRefusal } from "./link.js";
export { type McpToolOptions, mcpTool } from "./mcp.js";
export { blocked, completed, done, fail, needsDecision, reply, transfer } from "./outcome.js";
export { type Infer, type Schema, SchemaError } from "./schema.js";
export { type Tool, type ToolOptions, tool } from "./tool.js";
export { withFiles } from "./tool-reply.js";
export type { Turn } from "./turn.js";
export type * from "./wire/calls.js";
export type * from "./wire/declaration.js";
export type * from "./wire/envelope.js";
export type * from "./wire/turn.js";
