import { ToolReply } from "./imports";
import { Json, JsonKind } from "./json";
import { ChatMessage } from "./model";
import { Outcome } from "./outcome";
import { Turn } from "./turn";

/** What a tool gives back. */
export class ToolOutput {
  private files: string[] = [];

  private constructor(
    readonly text: string,
    readonly outcome: Outcome | null,
  ) {}

  /** The model reads a string as it is, and another value as JSON. */
  static of<T>(value: T): ToolOutput {
    const content = Json.from(value);
    return new ToolOutput(content.asString(content.toString()), null);
  }

  /** The model reads the error, and can try again. */
  static error(message: string): ToolOutput {
    return new ToolOutput("error: " + message, null);
  }

  /** The turn ends with this outcome. */
  static end(outcome: Outcome): ToolOutput {
    return new ToolOutput("", outcome);
  }

  /** The model reads the content of an operator's tool, and is shown its files. */
  static reply(reply: ToolReply): ToolOutput {
    const files = reply.attachments;
    const unread = reply.attached - files.length;
    const note = unread > 0 ? `\n[Attached files that you may not read: ${unread}]` : "";
    const output = new ToolOutput((reply.isError ? "error: " : "") + reply.content + note, null);
    for (let i = 0; i < files.length; i++) output.withFile(files[i].id);
    return output;
  }

  /** The model is shown a file too. */
  withFile(id: string): ToolOutput {
    this.files.push(id);
    return this;
  }

  /** For `Prompt`: the answer to a call. */
  message(callId: string): ChatMessage {
    const message = new ChatMessage("tool", this.text, callId);
    for (let i = 0; i < this.files.length; i++) message.withFile(this.files[i]);
    return message;
  }
}

/** AssemblyScript has no closures, so a tool reaches the agent's state through the turn. */
export type ToolFunction = (args: Json, turn: Turn) => ToolOutput;

/** Gets each good reply of an operator's tool, for example to share a fact. */
export type ReplyFunction = (reply: ToolReply, turn: Turn) => void;

/** One of the operator's tools, which the model may call. */
export class McpTool {
  /** Through this field, only a module that makes an McpTool imports `tool`. */
  readonly call: (tool: McpTool, args: Json, turn: Turn) => ToolOutput = callMcpTool;

  constructor(
    readonly name: string,
    readonly onReply: ReplyFunction | null,
  ) {}
}

function callMcpTool(tool: McpTool, args: Json, turn: Turn): ToolOutput {
  if (args.kind != JsonKind.Object && !args.isNull)
    return ToolOutput.error("the arguments must be a JSON object");
  const reply = turn.callTool(tool.name, args);
  if (!reply.ok) return ToolOutput.error(reply.error!.toString());
  const onReply = tool.onReply;
  if (onReply !== null && !reply.value.isError) onReply(reply.value, turn);
  return ToolOutput.reply(reply.value);
}
