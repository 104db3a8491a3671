import { type Awaitable, HostError, messageOf } from "./link.js";
import { checkOptions, type OptionKinds } from "./options.js";
import { type Tool, tool } from "./tool.js";
import type { Turn } from "./turn.js";
import type { ToolReply } from "./wire/calls.js";

export interface McpToolOptions {
  /** The name that the model knows it by. The default is the part after the slash. */
  name?: string;
  /** Replaces the server's description. */
  description?: string;
  isEnabled?: (turn: Turn) => Awaitable<boolean>;
  /**
   * Runs after each call that succeeds, for example to share a fact. Unless it returns undefined, what it
   * returns takes the place of the reply.
   */
  onResult?: (reply: ToolReply, turn: Turn) => unknown;
}

const KINDS: OptionKinds<McpToolOptions> = {
  name: ["string"],
  description: ["string"],
  isEnabled: ["function"],
  onResult: ["function"],
};

/** Lets the model call the operator's tool `server/tool`, with the description and the schema of its server. */
export function mcpTool(describes: string, options: McpToolOptions = {}): Tool {
  const ownName = /^[^/]+\/(.+)$/.exec(describes)?.[1];
  if (!ownName)
    throw new TypeError(
      `mcpTool takes a name as "server/tool", and got ${JSON.stringify(describes)}`,
    );
  checkOptions("an mcpTool", options, KINDS);
  const {
    name = ownName.replace(/[^\w-]/g, "_").slice(0, 64),
    description,
    isEnabled,
    onResult,
  } = options;

  async function execute(args: unknown, turn: Turn): Promise<unknown> {
    let reply: ToolReply;
    try {
      reply = await turn.callTool(describes, args as Record<string, unknown>);
    } catch (error) {
      if (!(error instanceof HostError)) throw error;
      return `error: ${messageOf(error)}`;
    }
    const other = reply.is_error ? undefined : await onResult?.(reply, turn);
    return other === undefined ? reply : other;
  }

  return {
    ...tool({ name, description: "", isEnabled, execute }),
    definition: { type: "function", function: { name, description }, describes },
  };
}
