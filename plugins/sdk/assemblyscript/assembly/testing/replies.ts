// Replies for `Host.script`.

import { Json } from "../json";
import { ChatMessage } from "../model";
import { Outcome } from "../outcome";

/** Any import's answer. */
export function ok<T>(value: T): Json {
  return Json.object().set("ok", value);
}

/** Any import's refusal. */
export function refused(code: string, message: string): Json {
  return Json.object().set("error", Json.object().set("code", code).set("message", message));
}

/** `match` places the text in one of the agent's topics. */
export function mine(topic: string): Json {
  return ok(Json.object().set("verdict", "mine").set("topic", topic).set("confidence", 1));
}

/** `match` sends the text to a role. */
export function theirs(role: string): Json {
  return ok(Json.object().set("verdict", "transfer").set("to", role).set("confidence", 1));
}

/** The model answers the user. */
export function says(text: string): Json {
  const message = new ChatMessage("assistant", text);
  return ok(Json.object().set("message", message).set("outcome", Outcome.reply(text)));
}

/** The model calls one of the agent's tools, with arguments as JSON text. */
export function calls(tool: string, args: string): Json {
  const call = Json.object().set("id", `call-${tool}`).set("type", "function");
  call.set("function", Json.object().set("name", tool).set("arguments", args));
  const message = new ChatMessage("assistant").json.set("tool_calls", [call]);
  return ok(Json.object().set("message", message));
}
