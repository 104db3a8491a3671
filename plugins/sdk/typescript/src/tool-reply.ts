// What the model reads of a tool's result.
import { idOf } from "./attachment.js";
import type { Attachment, ChatMessage, ToolReply } from "./wire/calls.js";

// These are told from data that happens to have a `content`.
const replies = new WeakSet<object>();

export function toolReply(reply: ToolReply): ToolReply {
  replies.add(reply);
  return reply;
}

/** Makes a tool's result with which the model is shown files. A result that is no string is JSON. */
export function withFiles(result: unknown, ...files: Attachment[]): ToolReply {
  return toolReply({ content: textOf(result), attachments: files });
}

function textOf(result: unknown): string {
  return typeof result === "string" ? result : (JSON.stringify(result) ?? "null");
}

export function toolMessage(result: unknown): Pick<ChatMessage, "content" | "attachments"> {
  if (!replies.has(result as object)) return { content: textOf(result) };
  const { content = "", is_error, attached = 0, attachments = [] } = result as ToolReply;
  const unread = attached - attachments.length;
  const note = unread > 0 ? `\n[Attached files that you may not read: ${unread}]` : "";
  return {
    content: (is_error ? "error: " : "") + content + note,
    attachments: attachments.length > 0 ? attachments.map(idOf) : undefined,
  };
}
