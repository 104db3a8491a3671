import type { Awaitable } from "./link.js";
import { checkOptions, type OptionKinds } from "./options.js";
import { type Infer, parse, prepare, type Schema, SchemaError } from "./schema.js";
import type { Turn } from "./turn.js";
import type { ToolDefinition } from "./wire/calls.js";

export interface ToolOptions<S extends Schema> {
  name: string;
  description: string;
  /** A schema of an object. Without one, the tool takes no arguments. */
  parameters?: S;
  /** Whether the model is offered the tool. It is asked before each model call. */
  isEnabled?: (turn: Turn) => Awaitable<boolean>;
  /**
   * The model reads what this returns: a string as it is, and another value as JSON. It reads an
   * exception's message too, and can try again. An outcome, such as `done("…")`, ends the turn.
   * The model is shown the files of `withFiles(…)`, and of a reply from `turn.callTool`.
   */
  execute: (args: Infer<S, Record<string, unknown>>, turn: Turn) => unknown;
}

/** A function of the agent's own that the model may call. */
export interface Tool {
  readonly name: string;
  readonly definition: ToolDefinition;
  readonly isEnabled?: (turn: Turn) => Awaitable<boolean>;
  /** Reads the JSON text of a model's arguments, or rejects with a `SchemaError`. */
  read(text: string): Promise<unknown>;
  execute(args: unknown, turn: Turn): unknown;
}

const KINDS: OptionKinds<ToolOptions<Schema>> = {
  name: ["string"],
  description: ["string"],
  parameters: ["object", "function"],
  isEnabled: ["function"],
  execute: ["function"],
};

/** Whether the host answers calls of this name, on the next request. */
export function isHostTool(name: string): boolean {
  return name.startsWith("transfer_to_") || name === "finish" || name === "return_result";
}

export function tool<S extends Schema>(options: ToolOptions<S>): Tool {
  checkOptions("a tool", options, KINDS, ["name", "execute"]);
  const { name, description, isEnabled, execute } = options;
  if (!/^[\w-]{1,64}$/.test(name)) {
    throw new TypeError(`"${name}" cannot name a tool; use up to 64 letters, digits, _ and -`);
  }
  if (isHostTool(name))
    throw new TypeError(`"${name}" names a tool of the host's; choose another name`);
  const schema: Schema = options.parameters ?? { type: "object", properties: {} };
  const parameters = prepare(`the tool ${name}`, schema);
  if (parameters.type !== undefined && parameters.type !== "object") {
    throw new TypeError(
      `the parameters of the tool ${name} must be an object; wrap them in z.object()`,
    );
  }
  return {
    name,
    definition: { type: "function", function: { name, description, parameters } },
    isEnabled,
    read: async (text) => parse("the arguments", schema, readObject(text)),
    execute,
  };
}

function readObject(text: string): object {
  let value: unknown;
  try {
    value = text.trim() ? JSON.parse(text) : {};
  } catch (error) {
    throw new SchemaError(`read the arguments: ${(error as Error).message}`);
  }
  if (typeof value !== "object" || Array.isArray(value)) {
    throw new SchemaError("read the arguments: they must be a JSON object");
  }
  return value ?? {};
}

export function checkTools(tools: readonly Tool[]): void {
  const names = new Set<string>();
  for (const [index, each] of tools.entries()) {
    if (!each?.definition) throw new TypeError(`tools[${index}] is no tool; make it with tool()`);
    if (names.has(each.name)) throw new TypeError(`two tools are named ${each.name}; rename one`);
    names.add(each.name);
  }
}
