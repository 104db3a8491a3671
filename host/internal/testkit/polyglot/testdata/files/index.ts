import { Agent, mcpTool, tool, withFiles } from "baton";

const MOST = 750 << 10;

const copy = tool({
  name: "copy",
  description: "Copy parts of the file.",
  async execute(_, turn) {
    const [file] = turn.attachments;
    if (!file) return "there is no file";
    const whole = await turn.readAttachment(file);
    const range = await turn.readAttachment(file, { offset: 5, length: 600_000 });
    for (const part of [whole.subarray(0, MOST), whole.subarray(-MOST), range]) {
      turn.attach(await turn.createAttachment("part", file.type, part));
    }
    turn.share("size", whole.length);
    turn.show(turn.data);
    return withFiles("copied", await turn.createAttachment("note", "text/plain", "A note."));
  },
});

export default new Agent({
  name: "typescript",
  instructions: "Copy.",
  tools: [
    copy,
    mcpTool("air/seat_map", { onResult: (reply, turn) => turn.share("seat", reply.structured) }),
  ],
  needs: { attachments: ["application/octet-stream", "text/plain"], share: ["size", "seat"] },
});
