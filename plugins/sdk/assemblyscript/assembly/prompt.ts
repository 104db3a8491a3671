import { ChatMessage, ModelRequest, ToolCall } from "./model";
import { Outcome } from "./outcome";
import { parseJson } from "./parse";
import { McpTool, ReplyFunction, ToolFunction, ToolOutput } from "./tool";
import { Turn } from "./turn";

const DEFAULT_MAX_CALLS = 6;

/**
 * What an agent tells the model. The host adds the conversation, the agent's declaration and
 * envelope, and the tools with which the model transfers or finishes.
 */
export class Prompt {
  private request: ModelRequest;
  private tools: Map<string, ToolFunction> = new Map<string, ToolFunction>();
  private mcpTools: Map<string, McpTool> = new Map<string, McpTool>();
  private mostCalls: i32 = DEFAULT_MAX_CALLS;

  constructor(system: string) {
    this.request = new ModelRequest(system).transfers();
  }

  /**
   * Offers a tool. `parameters` is a JSON Schema, or empty for no arguments. It guides the model
   * but does not bind it, so `run` must check what it gets.
   */
  tool(name: string, description: string, parameters: string, run: ToolFunction): Prompt {
    this.request.tool(name, description, parameters);
    this.tools.set(name, run);
    return this;
  }

  /**
   * Offers the operator's tool `server/tool` under a name, with the description and the schema of
   * its server. The model gets its files too.
   */
  mcpTool(name: string, serverTool: string, onReply: ReplyFunction | null = null): Prompt {
    this.request.mcpTool(name, serverTool);
    this.mcpTools.set(name, new McpTool(serverTool, onReply));
    return this;
  }

  /** Sends the model's text to the user as it comes. */
  stream(): Prompt {
    this.request.stream();
    return this;
  }

  /** Bounds the tool loop, which otherwise stops after six model calls. */
  maxCalls(calls: i32): Prompt {
    this.mostCalls = calls;
    return this;
  }

  /** For `Turn`: calls the model once, and runs the tools that it asks for. Null means "go on". */
  round(turn: Turn, calls: i32, exchange: ChatMessage[]): Outcome | null {
    if (calls >= this.mostCalls) {
      const advice = "simplify the tools, or raise Prompt.maxCalls";
      return Outcome.fail(`the model was still calling tools after ${calls} calls; ${advice}`);
    }
    const last = calls > 0 && calls + 1 == this.mostCalls;
    const reply = turn.model(this.request.append(exchange).lastRound(last));
    if (!reply.ok) return Outcome.fail("ask the model: " + reply.error!.toString());
    const outcome = reply.value.outcome;
    if (outcome !== null) return outcome;
    const toolCalls = reply.value.message.toolCalls;
    if (toolCalls.length == 0)
      return Outcome.fail("the host gave neither an outcome nor a tool call");
    exchange.push(reply.value.message);
    for (let i = 0; i < toolCalls.length; i++) {
      if (isHostTool(toolCalls[i].name)) continue;
      const output = this.run(toolCalls[i], turn);
      if (output.outcome !== null) return output.outcome;
      exchange.push(output.message(toolCalls[i].id));
    }
    return null;
  }

  private run(call: ToolCall, turn: Turn): ToolOutput {
    if (!this.tools.has(call.name) && !this.mcpTools.has(call.name)) {
      return ToolOutput.error(`there is no tool named "${call.name}" at this step`);
    }
    const args = parseJson(call.arguments.trim() == "" ? "{}" : call.arguments);
    if (args === null) return ToolOutput.error("the arguments are not valid JSON");
    if (this.mcpTools.has(call.name)) {
      const tool = this.mcpTools.get(call.name);
      return tool.call(tool, args, turn);
    }
    const run = this.tools.get(call.name);
    return run(args, turn);
  }
}

/** The host answers calls of these itself, on the next request. */
function isHostTool(name: string): bool {
  return name.startsWith("transfer_to_") || name == "finish" || name == "return_result";
}
