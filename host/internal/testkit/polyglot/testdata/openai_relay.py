"""Holds one chat through OpenAI's client. Each line of input is a turn, and gets a line of JSON.

Usage: openai_relay.py URL KEY USER
"""

import json
import sys

import openai
from openai.types.chat import ChatCompletionMessageParam


def main() -> None:
    url, key, user = sys.argv[1:]
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=key)
    history: list[ChatCompletionMessageParam] = []
    for line in sys.stdin:
        turn = json.loads(line)
        history.append({"role": "user", "content": turn["content"]})
        completion = client.chat.completions.create(
            model="baton", user=user, messages=history, extra_body={"baton": {"data": turn["data"]}}
        )
        text = completion.choices[0].message.content or ""
        history.append({"role": "assistant", "content": text})
        result = {**(completion.model_extra or {})["baton"], "text": text}
        print(json.dumps(result, separators=(",", ":")), flush=True)


if __name__ == "__main__":
    main()
