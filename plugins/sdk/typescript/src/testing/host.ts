import type { Agent } from "../agent.js";
import { type EnvelopeDraft, writeEnvelope } from "../envelope.js";
import type { Guard } from "../guard.js";
import { EXPORTS, type ExportName, type Exports } from "../link.js";
import type { Capability } from "../wire/calls.js";
import type { Identity, Needs, Scope, Transfers } from "../wire/declaration.js";
import type { Envelope, Problem, Reject } from "../wire/envelope.js";
import type {
  Enclosures,
  GuardDocument,
  Outcome,
  Rejection,
  TurnDocument,
  Verdict,
} from "../wire/turn.js";
import { keepFacts } from "./facts.js";
import { counted, Files, openFile, readable } from "./files.js";
import { ScriptedLink, type Scripts } from "./imports.js";
import { withFetch } from "./network.js";

export interface TestHostOptions extends Scripts {
  /** The operator's settings. */
  config?: Record<string, unknown>;
  /** What else the first turn starts from, such as its `context`, `targets` or `state`. */
  turn?: Partial<TurnDocument>;
}

/**
 * Holds one conversation with one plugin, natively. Set its fields at any time between turns.
 *
 * Everything crosses as JSON, and what `needs` does not declare is denied. The real host's classifier,
 * envelope checks and limits are not here: `baton test` applies those to the built plugin.
 */
export class TestHost implements Scripts {
  match: Scripts["match"];
  model: Scripts["model"];
  http: Scripts["http"];
  tool: Scripts["tool"];
  delegate: Scripts["delegate"];
  kv: Map<string, unknown>;
  readonly files: Files = new Files();
  config: Record<string, unknown>;
  /** What the next turn starts from. `say` keeps its history and state. */
  turn: TurnDocument;

  readonly identity: Identity;
  readonly scope: Scope | undefined;
  readonly transfers: Transfers | undefined;

  readonly #exports: Exports;
  #link: ScriptedLink;
  #turns = 0;
  #attempt = 0;
  #last: Outcome | undefined;

  constructor(plugin: Agent | Guard, options: TestHostOptions = {}) {
    if (!plugin?.[EXPORTS]) throw new TypeError("a TestHost takes an Agent or a Guard");
    this.#exports = plugin[EXPORTS];
    this.match = options.match;
    this.model = options.model;
    this.http = options.http;
    this.tool = options.tool;
    this.delegate = options.delegate;
    this.kv = options.kv ?? new Map();
    this.config = options.config ?? options.turn?.config ?? {};
    this.turn = {
      id: "",
      conversation: "conversation",
      user: "user",
      message: "",
      ...options.turn,
    };
    this.#link = new ScriptedLink(this, {}, {}, "describe");
    this.identity = this.#declared("describe") as Identity;
    this.scope = this.#declared("scope");
    this.transfers = this.#declared("transfers");
  }

  /** The imports that the plugin called last time, in order. */
  get calls(): Capability[] {
    return this.#link.calls;
  }

  /** What it streamed last time. */
  get emitted(): string {
    return this.#link.emitted;
  }

  /** What it logged last time. */
  get logs(): ScriptedLink["logs"] {
    return this.#link.logs;
  }

  /** Runs one turn, and returns the agent's outcome. `files.add` makes its attachments. */
  say(
    message: string,
    { data, attachments }: Pick<Enclosures, "data" | "attachments"> = {},
  ): Promise<Outcome> {
    this.#attempt = 0;
    this.turn.id = `turn-${++this.#turns}`;
    Object.assign(this.turn, { message, data, attachments });
    return this.#handle(this.turn.rejection);
  }

  /** Refuses the transfer that the agent just made, and returns its second thoughts. */
  async reject(...problems: Problem[]): Promise<Outcome> {
    const { kind = "none", to = "", envelope } = this.#last ?? {};
    if (kind !== "transfer")
      throw new Error(`there is no transfer to reject: the last outcome was ${kind}`);
    this.turn.history = this.turn.history?.slice(0, -2);
    this.turn.history_attachments = this.turn.history_attachments?.filter(
      ({ message }) => message < (this.turn.history?.length ?? 0),
    );
    return this.#handle({ to, attempt: ++this.#attempt, envelope, problems });
  }

  /** Offers an envelope, and returns the agent's refusal. If there is none, the next turns have the envelope. */
  async receive(draft: EnvelopeDraft | Partial<Envelope>): Promise<Reject | undefined> {
    const envelope = writeEnvelope(draft);
    if (this.#exports.accept) {
      const { reject } = await this.#call<{ reject?: Reject }>("accept", () => envelope);
      if (reject) return reject;
    }
    this.turn.envelope = envelope;
    return undefined;
  }

  /** Gives the guard one input, and returns its verdict. */
  check(input: GuardDocument): Promise<Verdict> {
    const config = input.config ?? this.config;
    return this.#call(
      "guard",
      (can) => ({ agent: "", can, ...counted(this.#needs, input), config }),
      config,
    );
  }

  get #needs(): Needs {
    return this.identity.needs ?? {};
  }

  #declared<T>(name: "describe" | "scope" | "transfers"): T | undefined {
    const text = this.#exports[name]?.("", this.#link);
    return typeof text === "string" ? JSON.parse(text) : undefined;
  }

  async #call<Answer>(
    name: ExportName,
    input: (can: string[]) => object,
    config: Record<string, unknown> = this.config,
  ): Promise<Answer> {
    const run = this.#exports[name];
    if (!run) {
      throw new TypeError(
        name === "guard" ? "the agent has no guard" : "a guard takes no turns; call check",
      );
    }
    const link = new ScriptedLink(this, this.#needs, config, name);
    this.#link = link;
    let answer: string;
    try {
      answer = await withFetch(link, () => run(JSON.stringify(input(link.can)), link));
    } catch (error) {
      throw link.mistakes[0] ?? error;
    }
    if (link.mistakes.length > 0) throw link.mistakes[0];
    return JSON.parse(answer);
  }

  async #handle(rejection: Rejection | undefined): Promise<Outcome> {
    const needed = (keyed: object = {}): object =>
      Object.fromEntries(
        Object.entries(keyed).filter(([key]) => this.#needs.context?.includes(key)),
      );
    const { config } = this;
    this.#last = await this.#call<Outcome>("handle", (can) => ({
      can,
      ...counted(this.#needs, this.turn),
      config,
      context: needed(this.turn.context),
      shared_by: needed(this.turn.shared_by),
      history_attachments: readable(this.#needs, this.turn.history_attachments),
      rejection,
    }));
    this.#advance(this.#last);
    return this.#last;
  }

  /** Does to the next turn what the real host does after an outcome. What that would drop as a defect throws. */
  #advance({ kind, text = "", to, state, share, attachments = [] }: Outcome): void {
    const next = this.turn;
    for (const id of attachments) openFile(this.files, this.#needs, id);
    if (share) keepFacts(next, this.identity, share);
    for (const file of next.attachments ?? []) {
      next.history_attachments = [
        ...(next.history_attachments ?? []),
        { ...file, message: next.history?.length ?? 0 },
      ];
    }
    next.history = [
      ...(next.history ?? []),
      { role: "user", text: next.message, attached: next.attachments?.length },
      { role: "assistant", text: this.emitted + text, transferred_to: to },
    ];
    const ended = kind === "done" || kind === "error";
    if (ended || state === null) {
      next.state = next.state_version = undefined;
    } else if (state !== undefined) {
      next.state = state;
      next.state_version = this.identity.version;
    }
    if (ended) next.envelope = next.inherited = undefined;
  }
}
