import { Json, View, view, viewOrNull, views } from "./json";
import { Outcome } from "./outcome";
import { json } from "./parse";

/** One call to the operator's model. */
export class ModelRequest extends View {
  constructor(system: string = "") {
    super();
    if (system != "") this.json.set("system", system);
  }

  /** Replaces the turn's history and message. */
  messages(messages: ChatMessage[]): ModelRequest {
    return this.put("messages", messages);
  }

  /** Follows them, so that a tool loop need not send the history back. */
  append(messages: ChatMessage[]): ModelRequest {
    return this.put("append", messages);
  }

  /** Offers a tool. `parameters` is a JSON Schema, or empty for no arguments. */
  tool(name: string, description: string, parameters: string = ""): ModelRequest {
    const schema = json(parameters == "" ? '{"type":"object","properties":{}}' : parameters);
    const spec = Json.object()
      .set("name", name)
      .set("description", description)
      .set("parameters", schema);
    this.json.append("tools", [Json.object().set("type", "function").set("function", spec)]);
    return this;
  }

  /** Offers the operator's tool `server/tool` under a name, as its server describes it. */
  mcpTool(name: string, serverTool: string): ModelRequest {
    const tool = Json.object().set("type", "function").set("describes", serverTool);
    this.json.append("tools", [tool.set("function", Json.object().set("name", name))]);
    return this;
  }

  /** Sets a JSON Schema for the model's answer. */
  responseSchema(schema: string): ModelRequest {
    return this.put("response_schema", json(schema));
  }

  /** Sends the model's text to the user as it comes. */
  stream(): ModelRequest {
    return this.put("stream", true);
  }

  /** Adds the agent's declaration and envelope, and the tools that transfer and finish. */
  transfers(): ModelRequest {
    return this.put("transfers", true);
  }

  /** Says whether a tool loop ends with this call, so that the model is asked for words. */
  lastRound(last: bool = true): ModelRequest {
    return last == this.json.get("last_round").asBool() ? this : this.put("last_round", last);
  }

  private put<T>(key: string, value: T): ModelRequest {
    this.json.set(key, value);
    return this;
  }
}

/** What the model said. */
export class ModelReply extends View {
  get message(): ChatMessage {
    return view<ChatMessage>(this.json.get("message"));
  }

  /** Ready to return, unless the model called one of the agent's own tools. */
  get outcome(): Outcome | null {
    return viewOrNull<Outcome>(this.json.get("outcome"));
  }
}

/** A message in the shape of Chat Completions. */
export class ChatMessage extends View {
  constructor(role: string = "", content: string = "", toolCallId: string = "") {
    super();
    this.json.set("role", role).set("content", content);
    if (toolCallId != "") this.json.set("tool_call_id", toolCallId);
  }

  get role(): string {
    return this.string("role");
  }

  get content(): string {
    return this.string("content");
  }

  get toolCalls(): ToolCall[] {
    return views<ToolCall>(this.json.get("tool_calls"));
  }

  get attachments(): string[] {
    return this.strings("attachments");
  }

  /** Shows the model a file, with a user's or a tool's message. */
  withFile(id: string): ChatMessage {
    this.json.append("attachments", [id]);
    return this;
  }
}

/** A model's call of a tool. */
export class ToolCall extends View {
  get id(): string {
    return this.string("id");
  }

  get name(): string {
    return this.json.get("function").get("name").asString();
  }

  /** JSON text, which a model may have malformed. */
  get arguments(): string {
    return this.json.get("function").get("arguments").asString();
  }
}
