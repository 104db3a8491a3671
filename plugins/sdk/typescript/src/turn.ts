import { type Prompt, runToolLoop } from "./ask.js";
import { type FileRef, idOf } from "./attachment.js";
import { Caller } from "./caller.js";
import { isStale, isWeak } from "./claims.js";
import { delegate, type Task, type TaskResults } from "./delegate.js";
import { type Awaitable, call, type Link } from "./link.js";
import type { Noted } from "./outcome.js";
import { type Infer, parseNow, type Schema } from "./schema.js";
import type { Match } from "./wire/calls.js";
import type { Claim, Envelope } from "./wire/envelope.js";
import type {
  Constraint,
  HistoryAttachment,
  Message,
  Outcome,
  Rejection,
  Target,
  TurnDocument,
} from "./wire/turn.js";

/** One user message, with what the agent may know about it, and the way to the host. */
export class Turn extends Caller {
  /** It stays the same in a repair or a retry, so it serves as an idempotency key. */
  readonly id: string;
  readonly conversation: string;
  readonly user: string;
  /** What the user said. For a delegate, the task. */
  readonly message: string;
  readonly history: readonly Message[];
  readonly historyOmitted: number;
  /** The files of the user's earlier messages that the agent may read. */
  readonly historyAttachments: readonly HistoryAttachment[];
  /** The envelope that brought the conversation here. */
  readonly envelope: Envelope | undefined;
  /** Whether this is a task, which `completed`, `blocked` or `needsDecision` answers. */
  readonly delegated: boolean;
  /** The constraints in force, from every envelope so far. */
  readonly inherited: readonly Constraint[];
  /** Why the agent's transfer was refused, when it is asked to repair one. */
  readonly rejection: Rejection | undefined;
  readonly targets: Record<string, Target>;
  /** What the calling application said of the user, and the shared facts, under the granted keys. */
  readonly context: Record<string, unknown>;
  /** The author of each key of `context` that an agent shared. The others are the application's. */
  readonly sharedBy: Record<string, string>;
  /**
   * What the agent kept from its last turn. Assign any JSON to it, or change it in place, and it is kept
   * again. The host drops it when the agent says `done` or fails.
   */
  state: unknown;
  /** The version of the agent that wrote the state. */
  readonly stateVersion: string | undefined;
  readonly #link: Link;
  readonly #prompt: Prompt;
  readonly #noted: Noted;
  #stateSchema: Schema | undefined;

  constructor(document: TurnDocument, link: Link, prompt: Prompt, noted: Noted) {
    super(document, link);
    this.id = document.id;
    this.conversation = document.conversation;
    this.user = document.user;
    this.message = document.message ?? "";
    this.history = document.history ?? [];
    this.historyOmitted = document.history_omitted ?? 0;
    this.historyAttachments = document.history_attachments ?? [];
    this.envelope = document.envelope ?? undefined;
    this.delegated = document.delegated ?? false;
    this.inherited = document.inherited ?? [];
    this.rejection = document.rejection ?? undefined;
    this.targets = document.targets ?? {};
    this.context = document.context ?? {};
    this.sharedBy = document.shared_by ?? {};
    this.state = document.state ?? undefined;
    this.stateVersion = document.state_version ?? undefined;
    this.#link = link;
    this.#prompt = prompt;
    this.#noted = noted;
  }

  /** Reads the state, or `initial` while there is none, through a schema. Changes to the result are kept. */
  remember<S extends Schema>(schema: S, initial: unknown = {}): Infer<S> {
    // A schema copies, so reading twice would cut the first result off from the state.
    if (schema !== this.#stateSchema || this.state === undefined || this.state === null) {
      this.state = parseNow("the state", schema, this.state ?? initial);
      this.#stateSchema = schema;
    }
    return this.state as Infer<S>;
  }

  /** Clears the state. */
  forget(): void {
    this.state = null;
  }

  // What these three note goes on the reply, done or transfer that ends the call, whoever makes it.

  /** Gives a fact to the agents that are granted its key as context. A null withdraws it. */
  share(key: string, value: unknown): void {
    const json = JSON.stringify(value);
    if (json === undefined) {
      throw new TypeError(
        `the fact ${key} is ${typeof value}; share any JSON, or null to withdraw it`,
      );
    }
    this.#noted.share.set(key, JSON.parse(json));
  }

  /** Gives a file to the user. */
  attach(file: FileRef): void {
    this.#noted.attachments.push(idOf(file));
  }

  /** Gives data to the calling application, such as a widget's. The last data counts. */
  show(data: unknown): void {
    this.#noted.data = JSON.parse(JSON.stringify(data) ?? "null") ?? undefined;
  }

  /** Reads the envelope's inputs through a schema. Without an envelope, it returns undefined. */
  readInputs<S extends Schema>(schema: S): Infer<S> | undefined {
    return this.envelope && parseNow("the envelope's inputs", schema, this.envelope.inputs ?? {});
  }

  /** Reads one key of the context through a schema. If it is absent or not granted, it returns undefined. */
  readContext<S extends Schema>(key: string, schema: S): Infer<S> | undefined {
    const value = Object.hasOwn(this.context, key) ? this.context[key] : null;
    return value === null ? undefined : parseNow(`the context's ${key}`, schema, value);
  }

  /** The inputs that the agent behind a role requires at the top level of its schema. */
  requiredInputs(role: string): string[] {
    const required = this.targets[role]?.accepts?.required;
    return Array.isArray(required) ? required : [];
  }

  /** The envelope's claims that are weak or stale: those to check again before acting on them. */
  doubtful({ minConfidence, maxAgeMs }: { minConfidence: number; maxAgeMs: number }): Claim[] {
    const claims = this.envelope?.claims ?? [];
    return claims.filter((claim) => isWeak(claim, minConfidence) || isStale(claim, maxAgeMs));
  }

  /**
   * Lets the model answer the turn, running tools until it replies, transfers or finishes. What `prompt`
   * leaves out is the agent's own. The outcome is a `fail` if the model cannot be reached or never stops.
   */
  ask(prompt?: Prompt): Promise<Outcome> {
    return this.steps(() => prompt);
  }

  /** Is `ask` with a prompt that follows the state: `current` runs before each model call. */
  steps(current: () => Awaitable<Prompt | undefined>): Promise<Outcome> {
    return runToolLoop(this, this.#link, this.#prompt, current);
  }

  /** Says where a text falls in the agent's own declaration. It costs no model call. */
  match(text: string = this.message): Promise<Match> {
    return call(this.#link, "match", { text });
  }

  /** Streams text to the user now. The outcome's text follows it. */
  async emit(text: string): Promise<void> {
    await call(this.#link, "emit", { text });
  }

  /** Runs tasks side by side, and returns a result or an error for each, in order. */
  delegate<Tasks extends readonly Task[]>(...tasks: Tasks): Promise<TaskResults<Tasks>> {
    return delegate(this.#link, tasks) as Promise<TaskResults<Tasks>>;
  }
}
