// Files, shared facts and data, against the scripted host.

import { Agent, Guard, GuardAnswer, Identity, Json, Outcome, Prompt } from "../assembly";
import { ROUTER, ToolOutput, Turn, json } from "../assembly";
import { GuardHost, Host, calls, ok, same } from "../assembly/testing";

function hostOf(handle: (turn: Turn) => Outcome): Host {
  const identity = new Identity("desk").needsShare(["booking", "seat"]).needsAttachments(["*/*"]);
  return new Host(new Agent(identity, handle));
}

function counting(size: i32): Uint8Array {
  return new Uint8Array(size).map((_: u8, i: i32): u8 => <u8>(i % 251));
}

export function aFileIsReadInPartsAndStaysInTheHistory(): void {
  const host = hostOf((turn) => {
    if (turn.attached == 0)
      return Outcome.reply(
        `${turn.data} ${turn.history[0].attached} ${turn.historyAttachments[0].name}`,
      );
    const content = turn.readAttachment(turn.attachments[0].id).value;
    return Outcome.reply(
      `${turn.data} ${content.length} ${content.every((byte: u8, i: i32): bool => <i32>byte == i % 251)}`,
    );
  });
  same(
    host.say("this", Json.from(7), [host.files().add("a.bin", "a/b", counting(1_100_000))]).text,
    "7 1100000 true",
  );
  same(host.calls.length, 3);
  same(host.say("again").text, "null 1 a.bin");
}

function makePass(_args: Json, turn: Turn): ToolOutput {
  const file = turn.createAttachment("pass", "a/b", counting(3)).value;
  turn.attach(file.id);
  turn.attach(file.id);
  turn.show(json('{"widget":"seats"}'));
  return ToolOutput.of("made").withFile(file.id);
}

export function whatAToolNotesGoesOnTheOutcome(): void {
  const endings = [Outcome.reply("Booked."), Outcome.done("Booked."), Outcome.transfer(ROUTER)];
  for (let i = 0; i < endings.length; i++) {
    const host = hostOf((turn) => {
      const prompt = new Prompt("").tool("pass", "", "", makePass);
      return turn.ask(
        prompt.mcpTool("book", "air/book", (reply, turn) => turn.share("booking", reply.content)),
      );
    });
    const files = host.files();
    host.script("tool", [ok(json('{"content":"LL0EZ6"}'))]);
    host.script("model", [
      calls("book", "[]"),
      calls("book", ""),
      calls("pass", ""),
      ok(Json.object().set("outcome", endings[i])),
    ]);
    const got = host.say("book it");
    same(
      [got.kind, got.attachments.join(), files.content("file-1").join()],
      [endings[i].kind, "file-1", "0,1,2"],
    );
    same([got.share, got.data], json('[{"booking":"LL0EZ6"},{"widget":"seats"}]'));
    same(
      [host.turn.get("context"), host.turn.get("shared_by")],
      json('[{"booking":"LL0EZ6"},{"booking":"desk"}]'),
    );
    const exchange = host.requests.pop().get("append").items;
    same(exchange[1].get("content"), "error: the arguments must be a JSON object");
    same(exchange[5].get("attachments"), ["file-1"]);
  }
}

export function theOutcomeHasTheLastWordAndAFailureCarriesNothing(): void {
  const host = hostOf((turn) => {
    turn.share("booking", new Json());
    turn.share("seat", "2A");
    turn.show(1);
    assert(turn.createAttachment("a", "a/b", new Uint8Array(768_001)).is("limit"));
    assert(turn.readAttachment("a", -1).is("invalid"));
    return turn.message == "fail" ? Outcome.fail("no") : Outcome.reply("ok").withData(0);
  });
  host.turn
    .set("context", json('{"booking":"B","seat":"mine"}'))
    .set("shared_by", json('{"booking":"other"}'));
  same(host.say("fail"), Outcome.fail("no"));
  same(
    host.say("hi"),
    json('{"kind":"reply","text":"ok","data":0,"share":{"booking":null,"seat":"2A"}}'),
  );
  same([host.turn.get("context"), host.turn.get("shared_by")], json('[{"seat":"mine"},{}]'));
}

export function aGuardReadsFiles(): void {
  const host = new GuardHost(
    new Guard(new Identity("a"), (input) =>
      GuardAnswer.block(
        `${input.attached} ${input.data} ${input.readAttachment(input.attachments[0].id, 1, 2).value.join()}`,
      ),
    ),
  );
  same(
    host.message("", Json.from(7), [host.files().add("a", "a/b", counting(9))]).reason,
    "1 7 1,2",
  );
}
