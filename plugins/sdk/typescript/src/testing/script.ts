import { HostError } from "../link.js";
import type { HttpReply, Match, ModelReply } from "../wire/calls.js";

/** A `match` that places every text in one of the agent's topics. */
export function mine(topic: string): () => Match {
  return () => ({ verdict: "mine", topic, confidence: 1 });
}

/** A `match` that sends every text to a role. */
export function theirs(role: string): () => Match {
  return () => ({ verdict: "transfer", to: role, confidence: 1 });
}

/** Gives these replies in order, and is then unavailable. A `HostError` among them refuses its call. */
export function script<Reply>(...replies: (Reply | HostError)[]): () => Reply {
  let count = 0;
  return () => {
    const reply = replies[count++];
    if (reply === undefined)
      throw new HostError("unavailable", `the script has no reply for call ${count}`);
    if (reply instanceof HostError) throw reply;
    return reply;
  };
}

/** A reply in which the model answers the user. */
export function says(text: string): ModelReply {
  return { message: { role: "assistant", content: text }, outcome: { kind: "reply", text } };
}

/** A reply in which the model calls one of the agent's tools. A string is sent as it is, to test bad JSON. */
export function calls(tool: string, args: object | string = {}): ModelReply {
  const text = typeof args === "string" ? args : JSON.stringify(args);
  const call = { id: `call-${tool}`, type: "function", function: { name: tool, arguments: text } };
  return { message: { role: "assistant", content: "", tool_calls: [call] } };
}

/** An HTTP reply with a JSON body. */
export function json(value: unknown, status: number = 200): HttpReply {
  return { status, headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
}
