// Holds a conversation through Vercel's AI SDK, with its defaults, and prints a line of JSON for each turn.
// Usage: vercel_chat.mjs URL KEY plain|stream MESSAGE...

import assert from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, streamText } from "ai";

const [url, apiKey, mode, ...said] = process.argv.slice(2);
const model = createOpenAI({ baseURL: `${url}/v1`, apiKey })("baton");

/** @type {import("ai").ModelMessage[]} */
const messages = [];
for (const content of said) {
  messages.push({ role: "user", content });
  const call = { model, messages };
  const answer = mode === "plain" ? await generateText(call) : streamText(call);
  const [text, request, response] = await Promise.all([
    answer.text,
    answer.request,
    answer.response,
  ]);
  assert.equal(await answer.finishReason, "stop");
  assert.equal(
    JSON.stringify(request.body).includes("item_reference"),
    messages.length > 1,
  );
  messages.push(...response.messages);
  const stored = await fetch(`${url}/v1/responses/${response.id}`, {
    headers: { Authorization: `Bearer ${apiKey}` },
  });
  const { baton } = /** @type {{baton: unknown}} */ (await stored.json());
  console.log(JSON.stringify({ text, result: baton }));
}
