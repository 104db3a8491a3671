// Sends each message to the first of some agents in the OpenAI Agents SDK, each of which can hand off
// to the others. Prints a line of JSON for each: who answered, and what that cost.
import { readFileSync } from "node:fs";
import {
  Agent,
  OpenAIProvider,
  RunContext,
  Runner,
  setTracingDisabled,
  tool,
} from "@openai/agents";

/**
 * @typedef {{name: string, description: string, parameters: any}} Tool
 * @typedef {{name: string, description: string, prompt: string, tools: Tool[] | null}} Role
 * @type {{url: string, model: string, max_tokens: number, agents: Role[], messages: string[]}}
 */
const task = JSON.parse(readFileSync(0, "utf8"));

setTracingDisabled(true);
const runner = new Runner({
  modelProvider: new OpenAIProvider({
    baseURL: task.url,
    apiKey: "unused",
    useResponses: false,
  }),
});
const agents = task.agents.map(
  (role) =>
    new Agent({
      name: role.name,
      handoffDescription: role.description,
      instructions: role.prompt,
      model: task.model,
      modelSettings: { temperature: 0, maxTokens: task.max_tokens },
      tools: (role.tools ?? []).map((t) =>
        tool({ ...t, strict: false, execute: async () => "Done." }),
      ),
    }),
);
for (const agent of agents) {
  agent.handoffs = agents.filter((other) => other !== agent);
}

for (const message of task.messages) {
  const context = new RunContext();
  const answer = await runner.run(agents[0], message, { context }).then(
    (result) => ({
      status: "ok",
      agent: result.lastAgent?.name,
      text: result.finalOutput,
    }),
    (error) => ({ status: "failed", text: String(error) }),
  );
  const { requests, inputTokens, outputTokens } = context.usage;
  const usage = {
    model_calls: requests,
    tokens_in: inputTokens,
    tokens_out: outputTokens,
  };
  console.log(JSON.stringify({ ...answer, usage }));
}
