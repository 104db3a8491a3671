import { Kv } from "./kv.js";
import { call, type Link, toJson } from "./link.js";
import { marked } from "./outcome.js";
import { type Infer, jsonSchemaOf, parse, parseNow, type Schema } from "./schema.js";
import type {
  Capability,
  ChatMessage,
  HttpReply,
  HttpRequest,
  LogLevel,
  ModelReply,
  ModelRequest,
  ToolReply,
} from "./wire/calls.js";

export interface Extraction {
  instructions?: string;
  /** What the model reads, in place of the conversation or the thing that a guard judges. */
  input?: string | readonly ChatMessage[];
}

/**
 * The way to the host that a turn and a guard's input share. It is valid until the handler or the check
 * ends. A call that the host refuses rejects with a `HostError`.
 */
export class Caller {
  /** The operator's settings. */
  readonly config: Record<string, unknown>;
  /** The capabilities that need a grant, have one, and are usable now. */
  readonly can: readonly string[];
  readonly #link: Link;

  constructor(document: { config?: Record<string, unknown>; can?: string[] }, link: Link) {
    this.config = document.config ?? {};
    this.can = document.can ?? [];
    this.#link = link;
  }

  get kv(): Kv {
    return new Kv(this.#link);
  }

  allowed(capability: Exclude<Capability, "log" | "emit" | "match">): boolean {
    return this.can.includes(capability);
  }

  /** Reads the operator's settings through a schema, which supplies the defaults. */
  readConfig<S extends Schema>(schema: S): Infer<S> {
    return parseNow("the config", schema, this.config);
  }

  /** Writes to the plugin's log. A line that the host refuses is dropped. */
  log(level: LogLevel, message: string): void {
    this.#link.call("log", toJson({ level, message: String(message) }));
  }

  /** Makes one call to the operator's model. Most agents want `ask`. */
  async model(request: ModelRequest = {}): Promise<ModelReply> {
    const reply = await call<ModelReply>(this.#link, "model", request);
    reply.message.content ??= "";
    if (reply.outcome) marked(reply.outcome);
    return reply;
  }

  /** Asks the model for a value that suits a schema. */
  async extract<S extends Schema>(
    schema: S,
    { instructions, input }: Extraction = {},
  ): Promise<Infer<S>> {
    const { message } = await this.model({
      system: instructions,
      messages: typeof input === "string" ? [{ role: "user", content: input }] : input,
      response_schema: jsonSchemaOf("the model's answer", schema),
    });
    return parse("the model's answer", schema, JSON.parse(message.content));
  }

  /** Makes a request as the ABI has it. Most plugins want `fetch`. Any status is a reply. */
  http(request: HttpRequest): Promise<HttpReply> {
    return call(this.#link, "http", request);
  }

  /** Calls a tool, named `server/tool`, of one of the operator's MCP servers. */
  callTool(name: string, args?: Record<string, unknown>): Promise<ToolReply> {
    return call(this.#link, "tool", { name, arguments: args });
  }
}
