// Holds the billing conversation in the OpenAI Agents SDK, with a scripted model in this process: no
// HTTP, sandbox, storage or tracing. For each line of input, it runs for that many seconds and prints
// the milliseconds of CPU that a turn cost.
import { createInterface } from "node:readline";
import { Agent, Runner, Usage, user } from "@openai/agents-core";

/** @import { AgentInputItem, AgentOutputItem, Model } from "@openai/agents-core" */

/** @type {{connections: number, steps: {message: string, agent: string}[]}} */
const { connections, steps } = JSON.parse(process.argv[2]);

/** @type {(name: string) => Model} */
const scripted = (name) => ({
  async getResponse({ input }) {
    const items = /** @type {{role?: string}[]} */ (input);
    const { agent } = steps[items.filter((i) => i.role === "user").length - 1];
    /** @type {AgentOutputItem} */
    const item =
      agent === name
        ? {
            type: "message",
            role: "assistant",
            status: "completed",
            content: [{ type: "output_text", text: "A scripted answer." }],
          }
        : {
            type: "function_call",
            callId: `call_${items.length}`,
            name: `transfer_to_${agent}`,
            arguments: "{}",
          };
    return { usage: new Usage(), output: [item] };
  },
  getStreamedResponse() {
    throw new Error("the benchmark does not stream");
  },
});

/** @type {(name: string, handoffs: Agent[]) => Agent} */
const agentOf = (name, handoffs) =>
  new Agent({ name, instructions: name, model: scripted(name), handoffs });

const account = agentOf("account", []);
const intake = agentOf("intake", [agentOf("billing", [account]), account]);
const runner = new Runner({ tracingDisabled: true });

/** @type {() => Promise<void>} */
async function converse() {
  let agent = intake;
  /** @type {AgentInputItem[]} */
  let history = [];
  for (const step of steps) {
    const result = await runner.run(agent, [...history, user(step.message)]);
    if (result.lastAgent?.name !== step.agent) {
      throw new Error(`${step.agent} did not answer: ${step.message}`);
    }
    [agent, history] = [result.lastAgent, result.history];
  }
}

/** @type {(duration: number) => Promise<number>} */
async function measure(duration) {
  const [end, before] = [Date.now() + 1000 * duration, process.cpuUsage()];
  let turns = 0;
  const talk = async () => {
    do {
      await converse();
      turns += steps.length;
    } while (Date.now() < end);
  };
  await Promise.all(Array.from({ length: connections }, talk));
  const used = process.cpuUsage(before);
  return (used.user + used.system) / 1e3 / turns;
}

for await (const seconds of createInterface({ input: process.stdin })) {
  console.log(String(await measure(Number(seconds))));
}
