import { Caller } from "./caller.js";
import { IDENTITY_KINDS, type IdentityOptions, writeIdentity } from "./identity.js";
import { type Awaitable, EXPORTS, type Exports, type Link, toJson, whenReady } from "./link.js";
import { checkOptions, kindOf } from "./options.js";
import type { HttpRequest, ToolRequest } from "./wire/calls.js";
import type { Envelope } from "./wire/envelope.js";
import type { GuardDocument, Outcome, Verdict } from "./wire/turn.js";

/** One thing that is about to pass, and the way to the host. */
export class GuardInput extends Caller {
  readonly at: GuardDocument["at"];
  /** Its author. For a message, the agent that would get it, or "" while there is none. */
  readonly agent: string;
  /** The message or the reply. Anywhere else it is "". */
  readonly text: string;
  readonly envelope: Envelope | undefined;
  /** The agent that the envelope is for, or "human". */
  readonly to: string | undefined;
  /** The call, at "tool". */
  readonly tool: Required<ToolRequest> | undefined;
  /** The request, at "http". */
  readonly request: HttpRequest | undefined;

  constructor(document: GuardDocument, link: Link) {
    super(document, link);
    this.at = document.at;
    this.agent = document.agent ?? "";
    this.text = document.text ?? "";
    this.envelope = document.envelope ?? undefined;
    this.to = document.to ?? undefined;
    const request = document.request ?? undefined;
    const tool = document.at === "tool" ? (request as ToolRequest | undefined) : undefined;
    this.tool = tool && { name: tool.name, arguments: tool.arguments ?? {} };
    this.request = document.at === "http" ? (request as HttpRequest | undefined) : undefined;
  }
}

/** Judges one input. `fail` or an exception is the guard's failure, which blocks by default. */
export type Check = (input: GuardInput) => Awaitable<Verdict | (Outcome & { kind: "error" })>;

export interface GuardOptions extends IdentityOptions {
  check: Check;
}

/** A plugin that judges what is about to pass, and takes no turns. Make it the default export. */
export class Guard {
  readonly name: string;
  readonly [EXPORTS]: Exports;

  constructor(options: GuardOptions) {
    checkOptions("a Guard", options, { ...IDENTITY_KINDS, check: ["function"] }, ["name", "check"]);
    const identity = writeIdentity(options);
    this.name = options.name;
    this[EXPORTS] = { describe: () => identity, guard: guardExport(options.check) };
  }
}

export function guardExport(check: Check): Exports["guard"] {
  return (input, link) => whenReady(check(new GuardInput(JSON.parse(input), link)), writeVerdict);
}

function writeVerdict(answer: Partial<Verdict & Outcome> | undefined): string {
  if (answer?.kind === "error") return toJson({ verdict: "error", reason: answer.message });
  if (answer?.verdict) return toJson(answer);
  throw new TypeError(
    `the guard returned ${kindOf(answer)}; return allow(), block(), rewrite() or fail()`,
  );
}

/** Lets the input pass. */
export function allow(): Verdict {
  return { verdict: "allow" };
}

/**
 * Stops the input. The operator reads `reason`, as does the agent whose envelope or call that was. The
 * user reads `text` after a blocked message or reply, or the operator's own words without it.
 */
export function block(reason: string, text?: string): Verdict {
  return { verdict: "block", reason, text };
}

/** Passes `text` in the place of a message or a reply. Anywhere else it is a failure. */
export function rewrite(text: string): Verdict {
  return { verdict: "rewrite", text };
}
