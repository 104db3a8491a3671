import { Claim, Envelope, ROUTER } from "../../../sdk/assemblyscript/assembly";
import {
  Host,
  calls,
  mine,
  same,
  says,
  theirs,
} from "../../../sdk/assemblyscript/assembly/testing";
import { agent } from "../assembly/agent";
import { findEuros } from "../assembly/tariff";

const ESTIMATE =
  "Goods worth EUR 300.00 sent to Norway owe about EUR 15.00 in duty and EUR 78.75 in import tax.";

export function usesItsInputsAndPassesClaimsOn(): void {
  const host = new Host(agent).script("match", [mine("duty"), mine("duty"), theirs("tracking")]);
  const envelope = new Envelope("Estimate the duty.").withClaims([
    Claim.observed("It weighs 2 kg.", "scales"),
  ]);
  same(host.receive(envelope.input("country", "Peru"))!.field, "inputs.country");
  assert(host.receive(envelope.input("country", "Norway")) === null);
  same(host.say("is there duty?").text, "What are the goods worth, in euros?");
  same(host.say("300").text, ESTIMATE);

  const claims = host.say("where is my parcel?").envelope!.claims;
  same([claims[0].claim, claims[1].claim], ["It weighs 2 kg.", ESTIMATE]);
}

export function letsGoOfAnythingElse(): void {
  same(new Host(agent).say("tell me a joke").to, ROUTER);
}

export function theModelGetsItsFiguresFromTheTool(): void {
  const host = new Host(agent);
  host.script("model", [calls("estimate", '{"country":"Norway","euros":300}'), says("")]);
  host.say("duty on 300 euros to Norway?");
  same(host.requests[1].get("append").items[1].get("content"), ESTIMATE);
}

export function readsSums(): void {
  same(
    [findEuros("it is €1,200.50"), findEuros("2 kg for 30EUR"), findEuros("2 kg")],
    [1200.5, 30, 0],
  );
}
