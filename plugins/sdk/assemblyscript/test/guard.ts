import { Envelope, Guard, GuardAnswer, GuardInput, HttpRequest } from "../assembly";
import { Identity, Json, ModelRequest } from "../assembly";
import { GuardHost, ok, same, says } from "../assembly/testing";

/** Calls all that a guard may, and blocks with what it learned. */
function reach(input: GuardInput): GuardAnswer {
  if (!input.allowed("kv")) return GuardAnswer.fail("no storage");
  input.log("debug", input.at);
  const seen = input.store.get("seen").value.asNumber() + 1;
  input.store.set("seen", seen);
  const status = input.http(new HttpRequest("https://example.com/")).value.status;
  const listed = input.callTool("lists/find").value.content;
  const said = input.model(new ModelRequest("Judge.")).value.message.content;
  return GuardAnswer.block(`${input.at} ${<i32>seen}`, `${status} ${listed} ${said}`);
}

export function aGuardReachesTheScriptedHost(): void {
  const host = new GuardHost(new Guard(new Identity("reach"), reach)).script("model", [
    says("No."),
  ]);
  same(host.message("hi").verdict, "error");

  host.kv = Json.object();
  host.script("http", [ok(Json.object().set("status", 200))]);
  host.script("tool", [ok(Json.object().set("content", "listed"))]);
  same(host.reply("Hello."), GuardAnswer.block("reply 1", "200 listed No."));
  same(host.calls, ["log", "kv", "kv", "http", "tool", "model"]);
  same(host.envelope("billing", new Envelope("Refund it.")).reason, "envelope 2");
  same(host.tool("shop/list").reason, "tool 3");
  same(host.http(new HttpRequest("https://example.com/")).reason, "http 4");
}
