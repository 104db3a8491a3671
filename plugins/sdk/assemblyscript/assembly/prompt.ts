import { Json } from "./json";
import { ChatMessage, ModelRequest, ToolCall } from "./model";
import { Outcome } from "./outcome";
import { parseJson } from "./parse";
import { Turn } from "./turn";

const DEFAULT_MAX_CALLS = 6;

/** What a tool gives back. */
export class ToolOutput {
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
}

/** AssemblyScript has no closures, so a tool reaches the agent's state through the turn. */
export type ToolFunction = (args: Json, turn: Turn) => ToolOutput;

/**
 * What an agent tells the model. The host adds the conversation, the agent's declaration and
 * envelope, and the tools with which the model transfers or finishes.
 */
export class Prompt {
  private request: ModelRequest;
  private tools: Map<string, ToolFunction> = new Map<string, ToolFunction>();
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
      exchange.push(new ChatMessage("tool", output.text, toolCalls[i].id));
    }
    return null;
  }

  private run(call: ToolCall, turn: Turn): ToolOutput {
    if (!this.tools.has(call.name)) {
      return ToolOutput.error(`there is no tool named "${call.name}" at this step`);
    }
    const args = parseJson(call.arguments.trim() == "" ? "{}" : call.arguments);
    if (args === null) return ToolOutput.error("the arguments are not valid JSON");
    const run = this.tools.get(call.name);
    return run(args, turn);
  }
}

/** The host answers calls of these itself, on the next request. */
function isHostTool(name: string): bool {
  return name.startsWith("transfer_to_") || name == "finish" || name == "return_result";
}
