import { Agent, Identity, Json, Outcome, Prompt, ToolOutput, Turn, serve } from "../sdk/assembly";

const MOST = 750 << 10;

function copy(_args: Json, turn: Turn): ToolOutput {
  const file = turn.attachments[0];
  const whole = turn.readAttachment(file.id).value;
  const range = turn.readAttachment(file.id, 5, 600_000).value;
  const parts = [whole.subarray(0, MOST), whole.subarray(-MOST), range];
  for (let i = 0; i < parts.length; i++) {
    turn.attach(turn.createAttachment("part", file.type, parts[i]).value.id);
  }
  turn.share("size", whole.length);
  turn.show(turn.data);
  const note = Uint8Array.wrap(String.UTF8.encode("A note."));
  return ToolOutput.of("copied").withFile(turn.createAttachment("note", "text/plain", note).value.id);
}

function handle(turn: Turn): Outcome {
  const prompt = new Prompt("Copy.")
    .tool("copy", "Copy parts of the file.", "", copy)
    .mcpTool("seat_map", "air/seat_map", (reply, turn) => turn.share("seat", reply.structured));
  return turn.ask(prompt);
}

const identity = new Identity("assemblyscript")
  .needsModel()
  .needsTools(["air/seat_map"])
  .needsAttachments(["application/octet-stream", "text/plain"])
  .needsShare(["size", "seat"]);

serve(new Agent(identity, handle));
export { baton_describe, baton_handle } from "../sdk/assembly";
