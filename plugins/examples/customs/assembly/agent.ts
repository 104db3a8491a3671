// Estimates import duty. It shows `accept`, state, a tool, and passing on the claims that it got.

import {
  Agent,
  Claim,
  Envelope,
  Json,
  Outcome,
  Prompt,
  ROUTER,
  Reject,
  ToolOutput,
  Turn,
} from "../../../sdk/assemblyscript/assembly";
import { identity, scope, transfers } from "./declaration";
import { COUNTRIES, findEuros, findTariff, isSum } from "./tariff";

const prompt = new Prompt(
  "You estimate import duty. Take every figure from the estimate tool.",
).tool(
  "estimate",
  "Estimates duty and tax on goods sent from Germany.",
  '{"type":"object","required":["country","euros"],"properties":{"country":{"type":"string"},"euros":{"type":"number"}}}',
  (args: Json, turn: Turn): ToolOutput => {
    turn.state.set("country", args.get("country")).set("euros", args.get("euros"));
    return ToolOutput.of(answer(turn.state));
  },
);

function accept(envelope: Envelope): Reject | null {
  const country = envelope.inputs.get("country");
  if (country.isNull || findTariff(country.asString()) !== null) return null;
  return new Reject("inputs.country", `There are tariffs only for ${COUNTRIES}.`);
}

// The state is the goods under discussion, in the shape of an envelope's inputs.
function handle(turn: Turn): Outcome {
  if (turn.state.isNull) turn.state = turn.inputs;
  const goods = turn.state;
  if (turn.delegated) {
    learn(goods, turn.envelope!.task);
    return question(goods) == ""
      ? Outcome.completed(answer(goods))
      : Outcome.needsDecision(question(goods));
  }
  if (turn.allowed("model")) return turn.ask(prompt);
  if (turn.rejection !== null)
    return Outcome.reply("I could not pass that on. I can only estimate duty myself.");

  const said = turn.message.toLowerCase();
  if (said.length < 25 && (said.includes("thank") || said.includes("bye")))
    return Outcome.done("You are welcome.");
  const learnt = learn(goods, said);
  const match = turn.match(turn.message).value;
  if (match.verdict == "transfer" && match.to != ROUTER)
    return Outcome.transfer(match.to, handover(turn));
  const ours =
    match.verdict == "mine" || learnt || said.includes("duty") || said.includes("customs");
  return ours ? Outcome.reply(answer(goods)) : Outcome.transfer(ROUTER);
}

/** Takes a country and a sum from the text, and says whether it had either. */
function learn(goods: Json, text: string): bool {
  const tariff = findTariff(text);
  const euros = findEuros(text);
  if (tariff !== null) goods.set("country", tariff.country);
  if (euros > 0) goods.set("euros", euros);
  return tariff !== null || euros > 0;
}

/** What must be asked before there can be an estimate, or "". */
function question(goods: Json): string {
  if (findTariff(goods.get("country").asString()) === null) return `Where to? I know ${COUNTRIES}.`;
  return isSum(goods.get("euros").asNumber()) ? "" : "What are the goods worth, in euros?";
}

function answer(goods: Json): string {
  const missing = question(goods);
  if (missing != "") return missing;
  return findTariff(goods.get("country").asString())!.estimate(goods.get("euros").asNumber());
}

function handover(turn: Turn): Envelope {
  const envelope = new Envelope("Answer a question about a parcel: " + turn.message.slice(0, 400))
    .doneWhen("The user's question about the parcel is answered.")
    .withNotChecked(["Whether the goods may be imported at all."]);
  const country = turn.state.get("country");
  if (!country.isNull) envelope.input("country", country);
  const received = turn.envelope;
  envelope.withClaims(received === null ? [] : received.claims.slice(-3));
  if (question(turn.state) != "") return envelope;
  return envelope.withClaims([
    Claim.inferred(answer(turn.state), "the sample tariff", 0.7, [
      "The value is the user's own word.",
    ]),
  ]);
}

export const agent = new Agent(identity, handle).job(scope, transfers).accept(accept);
