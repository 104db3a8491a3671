import { Agent, Claim, HttpRequest, Identity, Json, ModelRequest } from "../sdk/assembly";
import { Outcome, Turn, serve, sleep } from "../sdk/assembly";

function handle(turn: Turn): Outcome {
  const before = Date.now();
  sleep(5);
  assert(Date.now() >= before + 5);
  console.log("printed");
  trace("traced", 1, 2);

  turn.log("info", "logged");
  assert(turn.emit("Emitted. ") === null && turn.match(turn.message).ok);
  const count = turn.store.get("count").value;
  assert(turn.store.swap("count", count, count.asNumber() + 1).ok);
  const denied =
    i32(turn.model(new ModelRequest()).is("denied")) +
    i32(turn.http(new HttpRequest("https://ungranted.example/")).is("denied")) +
    i32(turn.callTool("crm/find").is("denied")) +
    i32(turn.delegate([]).is("denied"));
  const data = Json.object().set("count", turn.store.get("count").value).set("denied", denied);
  data.set("luck", Math.random().toString());
  data.set("now", Claim.observed("It is now.", "the clock").checkedAt);
  return Outcome.reply("Replied.").withData(data);
}

serve(new Agent(new Identity("reach").needsKv(), handle));
export { baton_describe, baton_handle } from "../sdk/assembly";
