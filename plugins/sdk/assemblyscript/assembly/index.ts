export { Agent, Reject } from "./agent";
export { Attachment, HistoryAttachment } from "./attachment";
export { Claim } from "./claim";
export { HUMAN, Identity, ROUTER, Scope, Transfers } from "./declaration";
export { Decision, Envelope, Limits, Provenance } from "./envelope";
export {
  baton_accept,
  baton_describe,
  baton_guard,
  baton_handle,
  baton_scope,
  baton_transfers,
  serve,
  serveGuard,
} from "./exports";
export { Guard, GuardAnswer, GuardInput } from "./guard";
export { HttpRequest, HttpResponse } from "./http";
export { Match, Task, TaskResult, ToolReply, ToolRequest } from "./imports";
export { Constraint, Message, Rejection, Target } from "./input";
export { Json, JsonKind, View, view } from "./json";
export { ChatMessage, ModelReply, ModelRequest, ToolCall } from "./model";
export { Outcome } from "./outcome";
export { json, parseJson } from "./parse";
export { Prompt } from "./prompt";
export { Problem, Refusal, Reply } from "./reply";
export { sleep } from "./sleep";
export { Store } from "./store";
export { ReplyFunction, ToolFunction, ToolOutput } from "./tool";
export { Turn } from "./turn";
