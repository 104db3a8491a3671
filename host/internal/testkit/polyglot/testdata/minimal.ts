import { Agent, Identity, Outcome, Turn, serve } from "../sdk/assembly";

function explode(turn: Turn): Outcome {
  if (turn.message == "this") throw new Error(`cannot bear ${turn.message}`);
  return Outcome.reply(turn.message);
}

serve(new Agent(new Identity("minimal"), explode));
export { baton_describe, baton_handle } from "../sdk/assembly";
