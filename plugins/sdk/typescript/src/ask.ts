import { type Awaitable, HostError, type Link, messageOf } from "./link.js";
import { fail, isOutcome } from "./outcome.js";
import { SchemaError } from "./schema.js";
import { checkTools, isHostTool, type Tool } from "./tool.js";
import { toolMessage } from "./tool-reply.js";
import type { Turn } from "./turn.js";
import type { ChatMessage, ModelReply, ToolCall } from "./wire/calls.js";
import type { Outcome } from "./wire/turn.js";

const DEFAULT_MAX_CALLS = 6;

/**
 * What an agent tells the model. The host adds the conversation, the agent's declaration and envelope,
 * and the tools with which the model transfers or finishes.
 */
export interface Prompt {
  /** A function runs before each model call, so it sees what a tool has just done to the state. */
  instructions?: string | ((turn: Turn) => Awaitable<string>);
  tools?: readonly Tool[];
  /** Sends the model's text to the user as it comes. */
  stream?: boolean;
  /** Bounds the tool loop, whose last call asks for words. The default is 6. */
  maxCalls?: number;
}

export function checkPrompt({ tools, maxCalls }: Prompt): void {
  if (tools) checkTools(tools);
  if (maxCalls !== undefined && !(Number.isInteger(maxCalls) && maxCalls > 0)) {
    throw new TypeError(`maxCalls must be a whole number of 1 or more, and is ${maxCalls}`);
  }
}

export async function runToolLoop(
  turn: Turn,
  link: Link,
  defaults: Prompt,
  current: () => Awaitable<Prompt | undefined>,
): Promise<Outcome> {
  const exchange: ChatMessage[] = [];
  for (let calls = 0; ; calls++) {
    const step = (await current()) ?? {};
    checkPrompt(step);
    const {
      instructions = defaults.instructions,
      tools = defaults.tools ?? [],
      stream = defaults.stream,
      maxCalls = defaults.maxCalls ?? DEFAULT_MAX_CALLS,
    } = step;
    if (calls >= maxCalls) {
      return fail(
        `the model was still calling tools after ${calls} calls; simplify the tools, or raise maxCalls`,
      );
    }
    const offered: Tool[] = [];
    for (const tool of tools)
      if (!tool.isEnabled || (await tool.isEnabled(turn))) offered.push(tool);
    const system = typeof instructions === "function" ? await instructions(turn) : instructions;

    let reply: ModelReply;
    try {
      reply = await turn.model({
        system,
        append: calls > 0 ? exchange : undefined,
        tools: offered.length > 0 ? offered.map((tool) => tool.definition) : undefined,
        stream,
        transfers: true,
        last_round: (calls > 0 && calls + 1 === maxCalls) || undefined,
      });
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      return fail(`ask the model: ${messageOf(error)}`);
    }
    if (reply.outcome) return reply.outcome;
    if (!reply.message.tool_calls?.length) {
      return fail("ask the model: the host gave neither an outcome nor a tool call");
    }

    exchange.push(reply.message);
    for (const call of reply.message.tool_calls) {
      if (isHostTool(call.function.name)) continue;
      const answer = await runTool(turn, link, offered, call);
      if (isOutcome(answer)) return answer;
      exchange.push({ role: "tool", tool_call_id: call.id, ...answer });
    }
  }
}

/** Returns what the model is to read, or the outcome with which the tool ends the turn. */
async function runTool(
  turn: Turn,
  link: Link,
  offered: Tool[],
  call: ToolCall,
): Promise<Pick<ChatMessage, "content" | "attachments"> | Outcome> {
  const { name, arguments: text } = call.function;
  const tool = offered.find((each) => each.name === name);
  if (!tool)
    return toolMessage(`error: there is no tool named ${JSON.stringify(name)} at this step`);
  let started = false;
  try {
    const args = await tool.read(text ?? "");
    started = true;
    const result = await tool.execute(args, turn);
    return isOutcome(result) ? result : toolMessage(result);
  } catch (error) {
    // Bad arguments are the model's mistake, and have no stack worth reading.
    if (started || !(error instanceof SchemaError)) {
      turn.log("warn", `the tool ${name} threw ${link.explain(error)}`);
    }
    return toolMessage(`error: ${messageOf(error)}`);
  }
}
