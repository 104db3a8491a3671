// A plugin's entry file calls `serve`, `serveGuard` or both, and exports the functions that it has.

import { Agent } from "./agent";
import { Guard } from "./guard";
import { Json, View } from "./json";
import { Link, readPending, utf8, writeAnswer } from "./link";

let served: Agent | null = null;
let guarding: Guard | null = null;

/** Makes this the module's agent. Call it once, at the top level of the entry file. */
export function serve(agent: Agent): void {
  served = agent;
}

/** Makes this the module's guard. If the module has an agent too, it goes by the agent's identity. */
export function serveGuard(guard: Guard): void {
  guarding = guard;
}

function agent(): Agent {
  const agent = served;
  if (agent === null) throw new Error("the entry file never called serve(agent)");
  return agent;
}

function answer(value: Json): void {
  writeAnswer(utf8(value.toString()));
}

function describe(declaration: View | null): void {
  if (declaration === null) throw new Error("the agent never called job(scope, transfers)");
  answer(declaration.json);
}

export function baton_describe(_size: i32): void {
  const guard = guarding;
  describe(served === null && guard !== null ? guard.identity : agent().identity);
}

export function baton_scope(_size: i32): void {
  describe(agent().scope);
}

export function baton_transfers(_size: i32): void {
  describe(agent().transfers);
}

export function baton_accept(size: i32): void {
  const reject = agent().judge(readPending(size));
  if (reject === null) {
    answer(Json.object().set("ack", true));
  } else {
    const fault = Json.object().set("field", reject.field).set("reason", reject.reason);
    answer(Json.object().set("reject", fault));
  }
}

export function baton_handle(size: i32): void {
  answer(agent().answer(readPending(size), new Link()));
}

export function baton_guard(size: i32): void {
  const guard = guarding;
  if (guard === null) throw new Error("the entry file never called serveGuard(guard)");
  answer(guard.answer(readPending(size), new Link()));
}
