import { type ByteRange, createAttachment, type FileRef, readAttachment } from "./attachment.js";
import { Kv } from "./kv.js";
import { call, type Link, toJson } from "./link.js";
import { marked } from "./outcome.js";
import { type Infer, jsonSchemaOf, parse, parseNow, type Schema } from "./schema.js";
import { toolReply } from "./tool-reply.js";
import type {
  Attachment,
  Capability,
  ChatMessage,
  HttpReply,
  HttpRequest,
  LogLevel,
  ModelReply,
  ModelRequest,
  ToolReply,
} from "./wire/calls.js";
import type { Enclosures } from "./wire/turn.js";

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
  /** The JSON that came with the text, such as a click on a widget. */
  readonly data: unknown;
  /** How many files came with the text, whether or not the plugin may read them. */
  readonly attached: number;
  /** Those that it may read, and in a turn any that a newly arrived envelope names. */
  readonly attachments: readonly Attachment[];
  readonly #link: Link;

  constructor(
    document: Enclosures & { config?: Record<string, unknown>; can?: string[] },
    link: Link,
  ) {
    this.config = document.config ?? {};
    this.can = document.can ?? [];
    this.data = document.data ?? undefined;
    this.attached = document.attached ?? 0;
    this.attachments = document.attachments ?? [];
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

  /** Reads the data through a schema. If none came, it returns undefined. */
  readData<S extends Schema>(schema: S): Infer<S> | undefined {
    return this.data === undefined ? undefined : parseNow("the data", schema, this.data);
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
  async callTool(name: string, args?: Record<string, unknown>): Promise<ToolReply> {
    return toolReply(await call(this.#link, "tool", { name, arguments: args }));
  }

  /** Reads a whole file, or a range of it, which is cut short at the file's end. */
  readAttachment(file: FileRef, range?: ByteRange): Promise<Uint8Array<ArrayBuffer>> {
    return readAttachment(this.#link, file, range);
  }

  /** Makes a file of 750 KiB at most, with a media type. The user gets it only through `attach`. */
  createAttachment(name: string, type: string, content: Uint8Array | string): Promise<Attachment> {
    return createAttachment(this.#link, name, type, content);
  }
}
