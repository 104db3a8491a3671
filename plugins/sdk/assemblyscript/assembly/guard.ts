import { WithAttachments, readAttachment } from "./attachment";
import * as host from "./baton_v1";
import { Identity } from "./declaration";
import { Envelope } from "./envelope";
import { HttpRequest, HttpResponse } from "./http";
import { ToolReply, ToolRequest } from "./imports";
import { Json, View, viewOrNull } from "./json";
import { Link } from "./link";
import { ModelReply, ModelRequest } from "./model";
import { Reply, openAs } from "./reply";
import { Store } from "./store";

/**
 * A plugin that judges messages, replies, envelopes or calls before they pass. A `throw` in `check`
 * is a failure, like `GuardAnswer.fail`.
 */
export class Guard {
  constructor(
    readonly identity: Identity,
    private check: (input: GuardInput) => GuardAnswer,
  ) {}

  /** For the exports and the test host: the answer to an input. */
  answer(input: Json, link: Link): Json {
    return this.check(new GuardInput(input, link)).json;
  }
}

/** One thing that is about to pass, and the way to the host. */
export class GuardInput extends WithAttachments {
  constructor(
    input: Json,
    private link: Link,
  ) {
    super();
    this.json = input;
  }

  /** "message", "reply", "envelope", "tool" or "http". */
  get at(): string {
    return this.string("at");
  }

  /** Its author. For a message, the agent that would get it, or empty while there is none. */
  get agent(): string {
    return this.string("agent");
  }

  /** The message or the reply. */
  get text(): string {
    return this.string("text");
  }

  /** The JSON that goes with the text. */
  get data(): Json {
    return this.json.get("data");
  }

  get envelope(): Envelope | null {
    return viewOrNull<Envelope>(this.json.get("envelope"));
  }

  /** The agent that the envelope is for, or "human". */
  get to(): string {
    return this.string("to");
  }

  /** Null unless it is at "tool". */
  get toolRequest(): ToolRequest | null {
    return this.at == "tool" ? viewOrNull<ToolRequest>(this.json.get("request")) : null;
  }

  /** Null unless it is at "http". */
  get httpRequest(): HttpRequest | null {
    return this.at == "http" ? viewOrNull<HttpRequest>(this.json.get("request")) : null;
  }

  /** The operator's settings. */
  get config(): Json {
    return this.json.get("config");
  }

  /** The imports that need a grant, have one, and are available now. */
  get can(): string[] {
    return this.strings("can");
  }

  get store(): Store {
    return new Store(this.link);
  }

  /** Whether an import, such as "model", is granted and available now. */
  allowed(name: string): bool {
    return this.can.includes(name);
  }

  /** Writes to the log at "debug", "info", "warn" or "error". */
  log(level: string, message: string): void {
    this.link.call("log", host.log, Json.object().set("level", level).set("message", message));
  }

  /** Calls the model. Unless the request has messages, it gets the thing to judge as the user's. */
  model(request: ModelRequest): Reply<ModelReply> {
    return openAs<ModelReply>(this.link.call("model", host.model, request.json));
  }

  /** Makes a request. Any status is a response, not a refusal. */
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
}

/** A guard's verdict. */
export class GuardAnswer extends View {
  /** Lets the input pass. */
  static allow(): GuardAnswer {
    return answer("allow", "", "");
  }

  /**
   * Stops it. The operator reads `reason`, as does the agent whose envelope or call that was. The
   * user reads `text` after a message or a reply, or the operator's own words if it is empty.
   */
  static block(reason: string, text: string = ""): GuardAnswer {
    return answer("block", reason, text);
  }

  /** Passes a text in the place of a message or a reply. Anywhere else it is a failure. */
  static rewrite(text: string): GuardAnswer {
    return answer("rewrite", "", text);
  }

  /** Says that the guard could not judge. That blocks, unless the operator has chosen otherwise. */
  static fail(reason: string): GuardAnswer {
    return answer("error", reason, "");
  }

  get verdict(): string {
    return this.string("verdict");
  }

  get reason(): string {
    return this.string("reason");
  }

  get text(): string {
    return this.string("text");
  }
}

function answer(verdict: string, reason: string, text: string): GuardAnswer {
  const made = new GuardAnswer();
  made.json.set("verdict", verdict);
  if (reason != "") made.json.set("reason", reason);
  if (text != "") made.json.set("text", text);
  return made;
}
