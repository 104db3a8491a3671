import { Attachment, createAttachment, readAttachment } from "./attachment";
import * as host from "./baton_v1";
import { HttpRequest, HttpResponse } from "./http";
import { Match, Task, TaskResult, ToolReply, ToolRequest } from "./imports";
import { TurnInput } from "./input";
import { Json, viewOrNull, views } from "./json";
import { Link } from "./link";
import { ChatMessage, ModelReply, ModelRequest } from "./model";
import { Noted } from "./noted";
import { Outcome } from "./outcome";
import { Prompt } from "./prompt";
import { Refusal, Reply, openAs, open } from "./reply";
import { Store } from "./store";

/** One user message, with what the agent may know about it, and the way to the host. */
export class Turn extends TurnInput {
  /**
   * What the agent kept from its last turn, or null. Change it or replace it: what it holds when
   * the handler returns is kept, until the agent says done or fails.
   */
  state: Json;
  /** The state as it came, or "" once it is forgotten. */
  private stored: string;
  private noted: Noted = new Noted();

  constructor(
    input: Json,
    private link: Link,
  ) {
    super();
    this.state = input.get("state");
    this.stored = input.get("state").toString();
    this.json = input;
  }

  get store(): Store {
    return new Store(this.link);
  }

  /** Clears the agent's state. */
  forget(): void {
    this.state = new Json();
    this.stored = "";
  }

  // What these three note goes on the reply, done or transfer that ends the call, whoever makes it.

  /** Gives a fact to the agents that are granted its key as context. `new Json()` withdraws it. */
  share<T>(key: string, value: T): void {
    this.noted.facts.set(key, value);
  }

  /** Gives a file to the user. */
  attach(id: string): void {
    if (!this.noted.files.includes(id)) this.noted.files.push(id);
  }

  /** Gives data to the calling application, such as a widget's. The last data counts. */
  show<T>(data: T): void {
    this.noted.data = Json.from(data);
  }

  /** Writes to the log at "debug", "info", "warn" or "error". A line that is refused is dropped. */
  log(level: string, message: string): void {
    this.link.call("log", host.log, Json.object().set("level", level).set("message", message));
  }

  /** Streams text to the user now, or returns the refusal. The outcome's text follows it. */
  emit(text: string): Refusal | null {
    const reply = this.link.call("emit", host.emit, Json.object().set("text", text));
    return viewOrNull<Refusal>(reply.get("error"));
  }

  /** Says where a text falls in the agent's own declaration. It costs no model call. */
  match(text: string): Reply<Match> {
    return openAs<Match>(this.link.call("match", host.match, Json.object().set("text", text)));
  }

  /** Makes one call to the operator's model. Most agents want `ask`. */
  model(request: ModelRequest): Reply<ModelReply> {
    return openAs<ModelReply>(this.link.call("model", host.model, request.json));
  }

  /**
   * Makes a request. Any status is a response, not a refusal. A turn can be run again, so send
   * `id` as the idempotency key of a request that changes something.
   */
  http(request: HttpRequest): Reply<HttpResponse> {
    return openAs<HttpResponse>(this.link.call("http", host.http, request.json));
  }

  /** Calls a tool, named `server/tool`, of one of the operator's MCP servers. */
  callTool(name: string, args: Json = Json.object()): Reply<ToolReply> {
    return openAs<ToolReply>(this.link.call("tool", host.tool, new ToolRequest(name, args).json));
  }

  /** Reads a whole file, or `length` bytes from `offset`, which are fewer at the file's end. */
  readAttachment(id: string, offset: i32 = 0, length: i32 = i32.MAX_VALUE): Reply<Uint8Array> {
    return readAttachment(this.link, id, offset, length);
  }

  /** Makes a file of 750 KiB at most, with a media type. The user gets it only through `attach`. */
  createAttachment(name: string, type: string, content: Uint8Array): Reply<Attachment> {
    return createAttachment(this.link, name, type, content);
  }

  /** Runs tasks side by side, and gives one result for each. A refusal means that none ran. */
  delegate(tasks: Task[]): Reply<TaskResult[]> {
    const reply = this.link.call("delegate", host.delegate, Json.object().set("tasks", tasks));
    return open<TaskResult[]>(reply, (ok: Json): TaskResult[] =>
      views<TaskResult>(ok.get("results")),
    );
  }

  /**
   * Lets the model answer the turn, running the prompt's tools until the model replies, transfers
   * or finishes. The outcome is a failure if the model cannot be reached, or never stops.
   */
  ask(prompt: Prompt): Outcome {
    const exchange: ChatMessage[] = [];
    let outcome: Outcome | null = null;
    for (let calls = 0; outcome === null; calls++) outcome = prompt.round(this, calls, exchange);
    return outcome!;
  }

  /**
   * `ask` for an agent whose prompt and tools follow its state. It calls `current` before each
   * model call, so a tool that moves the state takes effect within the same turn.
   */
  steps(current: (turn: Turn) => Prompt): Outcome {
    const exchange: ChatMessage[] = [];
    let outcome: Outcome | null = null;
    for (let calls = 0; outcome === null; calls++)
      outcome = current(this).round(this, calls, exchange);
    return outcome!;
  }

  /** For `Agent`: the outcome as it is written, with what was noted, and the state if that changed. */
  finish(outcome: Outcome): Json {
    this.noted.addTo(outcome);
    const ends = outcome.kind == "done" || outcome.kind == "error";
    if (ends || this.state.toString() == this.stored) return outcome.json;
    return outcome.json.set("state", this.state);
  }
}
