"""Holds a conversation through OpenAI's client, and prints a line of JSON for each turn.

Usage: openai_chat.py URL KEY plain|stream MESSAGE...
"""

import json
import sys

import openai
from openai.types.chat import ChatCompletionMessageParam

History = list[ChatCompletionMessageParam]


def plain(client: openai.OpenAI, history: History) -> tuple[str, object]:
    completion = client.chat.completions.create(model="baton", messages=history)
    extra = completion.model_extra or {}
    return completion.choices[0].message.content or "", extra["baton"]


def stream(client: openai.OpenAI, history: History) -> tuple[str, object]:
    with client.chat.completions.stream(
        model="baton", messages=history, stream_options={"include_usage": True}
    ) as events:
        chunks = [event.chunk for event in events if event.type == "chunk"]
        completion = events.get_final_completion()
    assert completion.usage is not None
    assert completion.choices[0].finish_reason == "stop"
    extra = chunks[-2].model_extra or {}
    return completion.choices[0].message.content or "", extra["baton"]


def check_models_and_errors(client: openai.OpenAI) -> None:
    assert "baton" in [model.id for model in client.models.list()]
    assert client.models.retrieve("baton/billing").id == "baton/billing"
    try:
        client.chat.completions.create(
            model="baton", messages=[{"role": "user", "content": "hello"}], n=2
        )
    except openai.BadRequestError as error:
        assert (error.code, error.param) == ("unsupported_parameter", "n")
    else:
        raise AssertionError("n=2 was accepted")


def main() -> None:
    url, key, mode, *messages = sys.argv[1:]
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=key)
    check_models_and_errors(client)
    history: History = [{"role": "developer", "content": "Be brief."}]
    for message in messages:
        history.append({"role": "user", "content": message})
        text, result = {"plain": plain, "stream": stream}[mode](client, history)
        history.append({"role": "assistant", "content": text})
        print(json.dumps({"text": text, "result": result}))


if __name__ == "__main__":
    main()
