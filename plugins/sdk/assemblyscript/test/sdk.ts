// The SDK as an agent uses it, against the scripted host.

import { Agent, ChatMessage, Claim, Envelope, Identity, Json, Limits } from "../assembly";
import { ModelRequest, Outcome, Problem, Prompt, Reject, Scope, Task } from "../assembly";
import { ToolOutput, Transfers, Turn, json, sleep } from "../assembly";
import { Host, calls, ok, same, says } from "../assembly/testing";

function hostOf(handle: (turn: Turn) => Outcome): Host {
  const agent = new Agent(new Identity("test", "1.2.0"), handle);
  return new Host(
    agent.accept((e) => (e.inputs.get("id").isNull ? new Reject("inputs.id", "Which?") : null)),
  );
}

export function declarationsHaveTheShapeOfTheAbi(): void {
  const identity = new Identity("a", "1.0.0", "b")
    .vendor("c")
    .config("true")
    .needsModel()
    .needsKv();
  identity
    .needsHttp(["d"])
    .needsSecrets(["e"])
    .needsContext(["f"])
    .needsTools(["g"])
    .needsDelegates(["h"]);
  const needs =
    '{"model":true,"kv":true,"http":["d"],"secrets":["e"],"context":["f"],"tools":["g"],"delegate":["h"]}';
  same(
    identity,
    json(
      `{"name":"a","version":"1.0.0","description":"b","vendor":"c","config":true,"needs":${needs}}`,
    ),
  );
  const scope = '{"topics":[{"topic":"a","description":"b","examples":["c"]}],"accepts":{}}';
  same(new Scope().topic("a", "b", ["c"]).accepts("{}"), json(scope));
  const table =
    '{"transfers":[{"to":"b","when":"c","examples":[]}],"otherwise":"router","done":"a"}';
  same(new Transfers("a").to("b", "c"), json(table));
}

export function stateLastsUntilForgottenOrDone(): void {
  const host = hostOf((turn) => {
    const count = <i32>turn.state.get("count").asNumber() + 1;
    turn.state.set("count", count);
    if (turn.message == "forget") turn.forget();
    return turn.message == "bye"
      ? Outcome.done("")
      : Outcome.reply(`${count} ${turn.stateVersion}`);
  });
  const messages = ["a", "b", "forget", "c", "bye", "d"];
  const want = ["1 ", "2 1.2.0", "3 1.2.0", "1 ", "", "1 "];
  for (let i = 0; i < want.length; i++) same(host.say(messages[i]).text, want[i]);
}

function step(turn: Turn): Prompt {
  if (turn.state.asBool()) {
    return new Prompt("open").tool("leave", "", "", () => ToolOutput.end(Outcome.reply("Left.")));
  }
  return new Prompt("shut").stream().tool("open", "", "", (args, turn) => {
    turn.state = Json.from(true);
    return ToolOutput.of(args);
  });
}

export function aStepTakesEffectWithinTheTurn(): void {
  const host = hostOf((turn) => turn.steps(step));
  host.script("model", [calls("open", ""), calls("leave", "{}")]);
  same(host.say("go"), json('{"kind":"reply","text":"Left.","state":true}'));
  same(host.requests[1].get("system"), "open");
  same(host.requests[1].get("transfers"), true);
}

function toldAfter(call: Json): string[] {
  const host = hostOf((turn) => turn.steps(step)).script("model", [call, says("")]);
  host.say("go");
  const answers = host.requests[1].get("append").items.slice(1);
  return answers.map<string>((answer: Json): string => answer.get("content").asString());
}

export function theModelReadsWhatWentWrong(): void {
  same(toldAfter(calls("leave", "")), ['error: there is no tool named "leave" at this step']);
  same(toldAfter(calls("open", "{oops")), ["error: the arguments are not valid JSON"]);
  same(toldAfter(calls("open", '{"a": 1}')), ['{"a":1}']);
  same(toldAfter(calls("finish", "")).length, 0);
}

export function theToolLoopEnds(): void {
  const host = hostOf((turn) => turn.ask(new Prompt("").maxCalls(2)));
  assert(host.say("go").message.includes("denied"));
  host.script("model", [calls("again", "")]);
  assert(host.say("go").message.includes("after 2 calls"));
  same(host.calls, ["model", "model"]);
}

export function storageComparesAndSets(): void {
  const host = hostOf((turn) => {
    const store = turn.store;
    assert(turn.allowed("kv") && store.swap("a/1", new Json(), 1).ok);
    assert(store.swap("a/1", new Json(), 2).is("conflict"));
    assert(store.swap("a/1", Json.from(7), 2).is("conflict"));
    assert(store.swap("a/1", Json.from(1), 2).ok);
    store.set("a/2", false);
    store.set("b", "gone");
    assert(store.delete("b").value && store.get("b").value.isNull);
    return Outcome.completed(store.keys("a/").value);
  });
  host.kv = Json.object();
  same(host.say("go").result.get("value"), ["a/1", "a/2"]);
  same(host.kv, json('{"a/1":2,"a/2":false}'));
}

export function requestsHaveTheShapeOfTheAbi(): void {
  const host = hostOf((turn) => {
    sleep(1);
    turn.emit("Wait. ");
    turn.model(new ModelRequest().messages([new ChatMessage("user", "hi")]).responseSchema("{}"));
    const envelope = new Envelope("Look.").returns("true").limit(new Limits(["http"], 0));
    const results = turn.delegate([new Task("research", envelope)]).value;
    return Outcome.needsDecision(results[0].value.asString());
  });
  host.script("delegate", [ok(json('{"results":[{"status":"needs_decision","value":"Where?"}]}'))]);
  same(
    host.say("go").result,
    json('{"status":"needs_decision","value":"Where?","changed":[],"unverified":[]}'),
  );
  same(host.emitted, "Wait. ");
  same(
    host.requests[1],
    json('{"messages":[{"role":"user","content":"hi"}],"response_schema":{}}'),
  );
  const sent = host.requests[2].get("tasks").items[0].get("envelope");
  same(sent.get("limits"), json('{"deny":["http"],"model_calls":0}'));
  same(sent.get("return_format"), true);
}

export function weakOldAndFutureClaimsAreDoubtful(): void {
  const host = hostOf((turn) => {
    const doubtful = turn.doubtful(0.8, 3_600_000);
    return Outcome.reply(doubtful.map<string>((claim: Claim): string => claim.claim).join(""));
  });
  const envelope = new Envelope("Weigh these.").withClaims([
    Claim.observed("a", "ledger"),
    Claim.inferred("b", "a guess", 0.5),
    Claim.observed("c", "ledger").dated("2001-01-01t00:00:00z"),
    Claim.observed("d", "ledger").dated("2999-01-01T00:00:00.123456+02:00"),
  ]);
  same(host.receive(envelope)!.field, "inputs.id");
  assert(host.receive(envelope.input("id", 1)) === null);
  same(host.say("go").text, "bcd");
}

export function aRepairSeesWhatTheReceiverNeeds(): void {
  const host = hostOf((turn) => {
    const rejection = turn.rejection;
    if (rejection === null) return Outcome.transfer("account", new Envelope("Help."));
    return Outcome.blocked(rejection.problems[0].field + turn.requiredInputs(rejection.to).join());
  });
  host.turn.set("targets", json('{"account":{"accepts":{"required":["id"]}}}'));
  host.say("go");
  same(host.reject([new Problem("envelope_invalid", "inputs.")]).result.get("value"), "inputs.id");
  same(host.turn.get("history").items.length, 2);
}
