import { Agent, Guard, GuardAnswer, Identity, Outcome, serve, serveGuard } from "../sdk/assembly";

const identity = new Identity("both");
serve(new Agent(identity, (turn) => Outcome.reply(turn.message)));
serveGuard(new Guard(identity, (input) => GuardAnswer.rewrite(input.text.toUpperCase())));
export { baton_describe, baton_guard, baton_handle } from "../sdk/assembly";
