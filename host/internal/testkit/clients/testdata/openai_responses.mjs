// Holds a conversation through OpenAI's client by previous_response_id, and prints a line of JSON for each turn.
// Usage: openai_responses.mjs URL KEY plain|stream MESSAGE...

import OpenAI from "openai";

const [url, apiKey, mode, ...said] = process.argv.slice(2);
const client = new OpenAI({ baseURL: `${url}/v1`, apiKey });

/** @type {(OpenAI.Responses.Response & {baton?: unknown}) | undefined} */
let last;
for (const input of said) {
  const request = { model: "baton", input, previous_response_id: last?.id };
  // The helper for streams throws at an event that is out of place.
  last =
    mode === "plain"
      ? await client.responses.create(request)
      : await client.responses.stream(request).finalResponse();
  console.log(JSON.stringify({ text: last.output_text, result: last.baton }));
}
