// Holds a conversation through OpenAI's client, and prints a line of JSON for each turn.
// Usage: openai_chat.mjs URL KEY plain|stream MESSAGE...

import assert from "node:assert/strict";
import OpenAI from "openai";

const [url, apiKey, mode, ...said] = process.argv.slice(2);
const client = new OpenAI({ baseURL: `${url}/v1`, apiKey });

/**
 * @param {OpenAI.ChatCompletionMessageParam[]} messages
 * @returns {Promise<OpenAI.ChatCompletion & {baton?: unknown}>}
 */
function complete(messages) {
  const request = { model: "baton", messages };
  if (mode === "plain") {
    return client.chat.completions.create(request);
  }
  // This helper throws unless the stream has a role and a finish reason.
  return client.chat.completions
    .stream({ ...request, stream_options: { include_usage: true } })
    .finalChatCompletion();
}

const models = await client.models.list();
assert.ok(models.data.some((model) => model.id === "baton"));
await assert.rejects(
  client.chat.completions.create({
    model: "nobody",
    messages: [{ role: "user", content: "hello" }],
  }),
  { status: 404, code: "model_not_found" },
);

/** @type {OpenAI.ChatCompletionMessageParam[]} */
const history = [];
for (const text of said) {
  history.push({ role: "user", content: [{ type: "text", text }] });
  const { choices, usage, baton } = await complete(history);
  assert.ok(usage);
  history.push(choices[0].message);
  console.log(
    JSON.stringify({ text: choices[0].message.content, result: baton }),
  );
}
