import { checkPrompt, type Prompt } from "./ask.js";
import { type Check, guardExport } from "./guard.js";
import { IDENTITY_KINDS, type IdentityOptions, writeIdentity } from "./identity.js";
import { type Awaitable, EXPORTS, type Exports, toJson, whenReady } from "./link.js";
import { checkOptions, kindOf, type OptionKinds } from "./options.js";
import { type Noted, withNoted } from "./outcome.js";
import { prepare, type Schema } from "./schema.js";
import { Turn } from "./turn.js";
import type { Handoff, Topic } from "./wire/declaration.js";
import type { Envelope, Reject } from "./wire/envelope.js";
import type { Outcome } from "./wire/turn.js";

export interface AgentOptions extends IdentityOptions, Prompt {
  /** The requests that are the agent's own. Without topics and `done`, the host routes each of its turns. */
  topics?: readonly Topic[];
  /** The schema of the inputs of envelopes sent here. */
  accepts?: Schema;
  /** Where other requests go. */
  handoffs?: readonly Handoff[];
  /** Where a request goes that fits no handoff. The default is "router". */
  otherwise?: string;
  /** When the agent is finished. */
  done?: string;
  /** Answers one turn, with an outcome or the text of a reply. The default is `turn.ask()`. */
  handle?: (turn: Turn) => Awaitable<Outcome | string>;
  /** Refuses an envelope by returning the field at fault. The host has already checked `accepts`. */
  accept?: (envelope: Envelope) => Awaitable<Reject | undefined>;
  /** Lets an operator place the agent as a guard too. */
  guard?: Check;
}

const KINDS: OptionKinds<AgentOptions> = {
  ...IDENTITY_KINDS,
  instructions: ["string", "function"],
  tools: ["array"],
  stream: ["boolean"],
  maxCalls: ["number"],
  topics: ["array"],
  accepts: ["object", "function"],
  handoffs: ["array"],
  otherwise: ["string"],
  done: ["string"],
  handle: ["function"],
  accept: ["function"],
  guard: ["function"],
};

/** A plugin that takes turns. Make it the default export. */
export class Agent {
  readonly name: string;
  readonly [EXPORTS]: Exports;

  constructor(options: AgentOptions) {
    checkOptions("an Agent", options, KINDS, ["name"]);
    checkPrompt(options);
    const { name, instructions, handle, accept, guard } = options;
    if (!instructions && !handle) {
      throw new TypeError(
        `the agent ${name} needs instructions for the model, or a handle function`,
      );
    }
    const identity = writeIdentity(options, {
      model: instructions ? true : undefined,
      tools: options.tools?.flatMap(({ definition }) => definition.describes ?? []),
    });
    this.name = name;
    this[EXPORTS] = {
      describe: () => identity,
      handle: handleExport(handle ?? ((turn) => turn.ask()), options),
      ...declarationExports(options),
      ...(accept && { accept: (input) => whenReady(accept(JSON.parse(input)), writeAcceptance) }),
      ...(guard && { guard: guardExport(guard) }),
    };
  }
}

// The host checks a declaration, and names each field at fault.
function declarationExports(options: AgentOptions): Exports {
  const { topics, accepts, handoffs, otherwise, done } = options;
  if (!topics && !accepts && !handoffs && !otherwise && !done) return {};
  for (const [index, handoff] of (handoffs ?? []).entries()) {
    if (typeof handoff?.to !== "string") {
      throw new TypeError(
        `handoffs[${index}] must be { to: "role", when: "…" }: each agent is a plugin of its own, which a role names`,
      );
    }
  }
  const scope = toJson({ topics, accepts: accepts && prepare("accepts", accepts) });
  const transfers = toJson({
    transfers: handoffs ?? [],
    otherwise: otherwise ?? "router",
    done,
  });
  return { scope: () => scope, transfers: () => transfers };
}

function handleExport(
  handle: NonNullable<AgentOptions["handle"]>,
  prompt: Prompt,
): Exports["handle"] {
  return (input, link) => {
    const noted: Noted = { share: new Map(), attachments: [] };
    const turn = new Turn(JSON.parse(input), link, prompt, noted);
    const stateBefore = JSON.stringify(turn.state);
    return whenReady(handle(turn), (answer) =>
      writeOutcome(withNoted(toOutcome(answer), noted), turn.state, stateBefore),
    );
  };
}

function toOutcome(answer: Outcome | string): Outcome {
  const outcome: Outcome = typeof answer === "string" ? { kind: "reply", text: answer } : answer;
  if (typeof outcome?.kind !== "string") {
    throw new TypeError(
      `handle returned ${kindOf(answer)}; return a string, or an outcome such as reply() or turn.ask()`,
    );
  }
  return outcome;
}

function writeOutcome(outcome: Outcome, state: unknown, stateBefore: string | undefined): string {
  const settled =
    outcome.state !== undefined || outcome.kind === "done" || outcome.kind === "error";
  if (settled || JSON.stringify(state) === stateBefore) return toJson(outcome);
  return toJson({ ...outcome, state: state ?? null });
}

function writeAcceptance(reject: Reject | undefined): string {
  if (reject === undefined || reject === null) return '{"ack":true}';
  if (typeof reject.reason !== "string") {
    throw new TypeError(
      `accept returned ${kindOf(reject)}; return nothing, or { field, reason } to refuse`,
    );
  }
  return toJson({ reject: { field: reject.field ?? "", reason: reject.reason } });
}
