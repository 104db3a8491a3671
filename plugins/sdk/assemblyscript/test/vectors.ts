// The ABI's vectors, which every SDK passes. Each value is read through its typed accessor.

import { Agent, ChatMessage, Claim, Constraint, Decision, Envelope } from "../assembly";
import { HttpRequest, HttpResponse, Identity, Json, Limits, Match, Message } from "../assembly";
import { ModelReply, ModelRequest, Outcome, Problem, Provenance, Refusal } from "../assembly";
import { Rejection, Reply, TaskResult, ToolCall, ToolReply, Turn, json, view } from "../assembly";
import { Attachment, Guard, GuardAnswer, GuardInput, HistoryAttachment } from "../assembly";
import { Prompt, ToolRequest } from "../assembly";
import { fromBase64, toBase64 } from "../assembly/base64";
import { Link, Script } from "../assembly/link";
import { GuardHost, Host, calls, fixture, same, says } from "../assembly/testing";
import { Expect } from "./expect";

function each(file: string, check: (vector: Json) => void): void {
  const vectors = fixture("../../../abi/vectors/" + file).items;
  assert(vectors.length > 0);
  for (let i = 0; i < vectors.length; i++) check(vectors[i]);
}

function problem(p: Problem, want: Expect): Expect {
  return want.has("code", p.code).has("field", p.field).has("reason", p.reason);
}

function attachment(a: Attachment, want: Expect): Expect {
  return want.has("id", a.id).has("name", a.name).has("type", a.type).has("size", a.size);
}

function envelope(e: Envelope, want: Expect): Expect {
  want.has("version", e.version).has("task", e.task).has("inputs", e.inputs);
  want.has("constraints", e.constraints).has("done_criteria", e.doneCriteria);
  want.has("not_checked", e.notChecked).has("return_format", e.returnFormat);
  want.all<Decision>("decisions", e.decisions, (d, w) =>
    w.has("decision", d.decision).has("reason", d.reason),
  );
  want.all<Claim>("claims", e.claims, (c, w) => {
    w.has("claim", c.claim).has("basis", c.basis).has("confidence", c.confidence);
    return w.has("source", c.source).has("checked_at", c.checkedAt).has("caveats", c.caveats);
  });
  want.one<Limits>("limits", e.limits, (l, w) => {
    return w.has("deny", l.deny).has("model_calls", l.modelCalls).has("seconds", l.seconds);
  });
  return want.one<Provenance>("provenance", e.provenance, (p, w) => {
    w.has("id", p.id).has("from", p.from).has("version", p.version).has("digest", p.digest);
    return w
      .has("turn", p.turn)
      .has("input_hash", p.inputHash)
      .has("parent", p.parent)
      .has("at", p.at);
  });
}

export function turnVectors(): void {
  each("turns.json", (vector) => {
    const t = new Turn(json(vector.get("text").asString()), new Link());
    const want = new Expect(vector.get("expect"));
    want.has("id", t.id).has("conversation", t.conversation).has("user", t.user);
    want.has("message", t.message).has("history_omitted", t.historyOmitted);
    want.has("delegated", t.delegated).has("context", t.context).has("config", t.config);
    want.has("state", t.state).has("state_version", t.stateVersion).has("can", t.can);
    want.one<Envelope>("envelope", t.envelope, envelope);
    want.has("data", t.data).has("shared_by", t.sharedBy).has("attached", t.attached);
    want.all<Attachment>("attachments", t.attachments, attachment);
    want.all<HistoryAttachment>("history_attachments", t.historyAttachments, (a, w) =>
      attachment(a, w.has("message", a.message)),
    );
    want.all<Message>("history", t.history, (m, w) => {
      w.has("role", m.role).has("text", m.text).has("attached", m.attached);
      return w.has("agent", m.agent).has("transferred_to", m.transferredTo);
    });
    want.all<Constraint>("inherited", t.inherited, (c, w) =>
      w.has("from", c.from).has("constraint", c.constraint),
    );
    want.one<Rejection>("rejection", t.rejection, (r, w) => {
      w.has("to", r.to).has("attempt", r.attempt).has("envelope", r.envelope);
      return w.all<Problem>("problems", r.problems, problem);
    });
    const targets = want.take("targets");
    for (let i = 0; i < targets.keys.length; i++) {
      const target = t.target(targets.keys[i]);
      new Expect(targets.get(targets.keys[i]))
        .has("accepts", target.accepts)
        .has("require", target.require)
        .end();
    }
    want.end();
  });
}

class Verbatim extends Script {
  constructor(private text: string) {
    super();
  }

  answer(_name: string, _request: string): string {
    return this.text;
  }
}

function refusal(r: Refusal, want: Expect): Expect {
  return want
    .has("code", r.code)
    .has("message", r.message)
    .all<Problem>("problems", r.problems, problem);
}

function replied<T>(
  reply: Reply<T>,
  want: Expect,
  check: (value: T, want: Expect) => Expect,
): void {
  want.one<Refusal>("error", reply.error, refusal);
  if (reply.ok) check(reply.value, new Expect(want.take("ok"))).end();
}

function modelReply(reply: ModelReply, want: Expect): Expect {
  want.one<Outcome>("outcome", reply.outcome, (o, w) => {
    return w
      .has("kind", o.kind)
      .has("text", o.text)
      .has("to", o.to)
      .one<Envelope>("envelope", o.envelope, envelope);
  });
  return want.one<ChatMessage>("message", reply.message, (m, w) => {
    w.has("role", m.role).has("content", m.content);
    return w.all<ToolCall>("tool_calls", m.toolCalls, (c, w) => {
      w.has("id", c.id).has(
        "function",
        Json.object().set("name", c.name).set("arguments", c.arguments),
      );
      return w.has("type", c.json.get("type")).has("extra_content", c.json.get("extra_content"));
    });
  });
}

function httpResponse(response: HttpResponse, want: Expect): Expect {
  const headers = want.take("headers");
  for (let i = 0; i < headers.keys.length; i++) {
    same(response.header(headers.keys[i].toUpperCase()), headers.get(headers.keys[i]));
  }
  const sentBack = new HttpRequest().withBytes(response.bytes).json.get("body_base64");
  if (response.body == "") want.has("body_base64", sentBack);
  return want.has("status", response.status).has("body", response.body);
}

export function replyVectors(): void {
  each("replies.json", (vector) => {
    const t = new Turn(Json.object(), new Link(new Verbatim(vector.get("text").asString())));
    const name = vector.get("import").asString();
    const want = new Expect(vector.get("expect"));
    if (name == "log" || name == "emit") {
      t.log("info", "");
      want.one<Refusal>("error", t.emit(""), refusal).take("ok");
    } else if (name == "match") {
      replied<Match>(t.match(""), want, (m, w) => {
        return w
          .has("verdict", m.verdict)
          .has("topic", m.topic)
          .has("to", m.to)
          .has("confidence", m.confidence);
      });
    } else if (name == "model") {
      replied<ModelReply>(t.model(new ModelRequest()), want, modelReply);
    } else if (name == "http") {
      replied<HttpResponse>(t.http(new HttpRequest()), want, httpResponse);
    } else if (name == "kv") {
      want.one<Refusal>("error", t.store.get("").error, refusal);
      const ok = new Expect(want.take("ok"));
      if (ok.want.isNull) return;
      ok.has("value", t.store.get("").value).has("found", t.store.delete("").value);
      ok.has("keys", t.store.keys().value).end();
    } else if (name == "tool") {
      replied<ToolReply>(t.callTool(""), want, (r, w) => {
        return w
          .has("content", r.content)
          .has("structured", r.structured)
          .has("is_error", r.isError)
          .has("attached", r.attached)
          .all<Attachment>("attachments", r.attachments, attachment);
      });
    } else if (name == "delegate") {
      replied<TaskResult[]>(t.delegate([]), want, (results, w) =>
        w.all<TaskResult>("results", results, (r, w) => {
          w.has("status", r.status).has("value", r.value).has("changed", r.changed);
          return w.has("unverified", r.unverified).one<Refusal>("error", r.error, refusal);
        }),
      );
    }
    want.end();
  });
}

/** The case comes as the settings, and the result goes back as data. */
function useAttachment(turn: Turn): Outcome {
  const read = turn.config.get("read");
  const create = turn.config.get("create");
  const got = Json.object();
  if (read.isNull) {
    const content = fromBase64(create.get("body_base64").asString());
    got.set(
      "ok",
      turn.createAttachment(create.get("name").asString(), create.get("type").asString(), content)
        .value,
    );
  } else {
    const id = read.get("id").asString();
    const reply = read.get("length").isNull
      ? turn.readAttachment(id)
      : turn.readAttachment(
          id,
          <i32>read.get("offset").asNumber(),
          <i32>read.get("length").asNumber(),
        );
    if (reply.ok) got.set("ok", toBase64(reply.value));
    else got.set("error", reply.error!);
  }
  return Outcome.reply("").withData(got);
}

export function attachmentVectors(): void {
  each("attachments.json", (vector) => {
    const exchanges = vector.get("calls").items;
    const host = new Host(new Agent(new Identity("reader"), useAttachment));
    host
      .script(
        "attachment",
        exchanges.map<Json>((call: Json): Json => call.get("reply")),
      )
      .turn.set("config", vector);
    same(host.say("").data, vector.get("expect"));
    same(
      host.requests,
      exchanges.map<Json>((call: Json): Json => call.get("request")),
    );
  });
}

export function toolMessageVectors(): void {
  each("tool-messages.json", (vector) => {
    const host = new Host(
      new Agent(new Identity("asker"), (turn) =>
        turn.ask(new Prompt("").mcpTool("map", "air/seat_map")),
      ),
    );
    host
      .script("model", [calls("map", '{"flight":7}'), says("So.")])
      .script("tool", [vector.get("reply")])
      .say("");
    same(
      host.requests[0].get("tools"),
      json('[{"type":"function","function":{"name":"map"},"describes":"air/seat_map"}]'),
    );
    same(host.requests[1], json('{"name":"air/seat_map","arguments":{"flight":7}}'));
    same(
      host.requests[2].get("append").items[1],
      vector.get("message").set("role", "tool").set("tool_call_id", "call-map"),
    );
  });
}

export function writeVectors(): void {
  each("writes.json", (vector) => {
    const identity = new Identity("writer").needsShare(vector.get("outcome").get("share").keys);
    const host = new Host(new Agent(identity, write));
    host.turn.set("config", vector.get("outcome"));
    same(host.say(""), vector.get("outcome"));
  });
}

/** Makes the outcome in the turn's config through the public API alone. */
function write(turn: Turn): Outcome {
  const want = view<Outcome>(turn.config);
  if (want.json.keys.includes("state")) {
    turn.forget();
    turn.state = want.json.get("state");
  }
  const keys = want.share.keys;
  for (let i = 0; i < keys.length; i++) turn.share(keys[i], want.share.get(keys[i]));
  for (let i = 0; i < want.attachments.length; i++) turn.attach(want.attachments[i]);
  turn.show(want.data);
  if (want.kind == "done") return Outcome.done(want.text);
  if (want.kind == "error") return Outcome.fail(want.message);
  if (want.kind == "result") {
    const r = view<TaskResult>(want.result);
    return Outcome.result(r.status, r.value, r.changed, r.unverified);
  }
  const outcome =
    want.kind == "reply" ? Outcome.reply("") : Outcome.transfer(want.to, build(want.envelope));
  if (want.text != "") outcome.withText(want.text);
  return want.data.isNull ? outcome : outcome.withData(want.data);
}

function build(want: Envelope | null): Envelope | null {
  if (want === null) return null;
  const made = new Envelope(want.task);
  const names = want.inputs.keys;
  for (let i = 0; i < names.length; i++) made.input(names[i], want.inputs.get(names[i]));
  for (let i = 0; i < want.constraints.length; i++) made.constraint(want.constraints[i]);
  for (let i = 0; i < want.doneCriteria.length; i++) made.doneWhen(want.doneCriteria[i]);
  for (let i = 0; i < want.decisions.length; i++)
    made.decided(want.decisions[i].decision, want.decisions[i].reason);
  if (want.states("not_checked")) made.withNotChecked(want.notChecked);
  if (!want.states("claims")) return made;
  return made.withClaims(
    want.claims.map<Claim>((c: Claim): Claim => {
      const claim = Claim.inferred(c.claim, c.source, c.confidence, c.caveats).dated(c.checkedAt);
      claim.json.set("basis", c.basis);
      return claim;
    }),
  );
}

function httpRequest(r: HttpRequest, want: Expect): Expect {
  want.has("method", r.method).has("url", r.url).has("headers", r.headers).has("body", r.body);
  const again = new HttpRequest().withBytes(r.bytes).json.get("body_base64");
  return r.body == "" ? want.has("body_base64", again) : want;
}

export function guardInputVectors(): void {
  each("guard-inputs.json", (vector) => {
    const i = new GuardInput(json(vector.get("text").asString()), new Link());
    const want = new Expect(vector.get("expect"));
    want.has("at", i.at).has("agent", i.agent).has("text", i.text).has("to", i.to);
    want.has("config", i.config).has("can", i.can).one<Envelope>("envelope", i.envelope, envelope);
    want.has("data", i.data).has("attached", i.attached);
    want.all<Attachment>("attachments", i.attachments, attachment);
    if (i.toolRequest === null) {
      want.one<HttpRequest>("request", i.httpRequest, httpRequest);
    } else {
      want.one<ToolRequest>("request", i.toolRequest, (r, w) =>
        w.has("name", r.name).has("arguments", r.arguments),
      );
    }
    want.end();
  });
}

/** The answer to write comes as the settings. */
function writeAnswer(input: GuardInput): GuardAnswer {
  const want = view<GuardAnswer>(input.config);
  if (want.verdict == "allow") return GuardAnswer.allow();
  if (want.verdict == "block") return GuardAnswer.block(want.reason, want.text);
  return want.verdict == "rewrite" ? GuardAnswer.rewrite(want.text) : GuardAnswer.fail(want.reason);
}

export function guardAnswerVectors(): void {
  each("guard-answer.json", (vector) => {
    if (!vector.get("writable").asBool()) return;
    const host = new GuardHost(new Guard(new Identity("writer"), writeAnswer));
    host.config = vector.get("document");
    same(host.message("hi"), vector.get("document"));
  });
}
