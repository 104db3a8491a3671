"""Sends each file as a PNG through OpenAI's client, and then TURNS turns of words.

A refused message stays in the history. For each file it prints three lines: the
status, the answer or the refusal, and the number of the last turn.

Usage: openai_files.py URL KEY chat|responses TURNS FILE...
"""

import base64
import sys
from pathlib import Path
from typing import Any

import openai


def send(client: openai.OpenAI, api: str, history: list[Any]) -> tuple[str, int]:
    """Adds the answer to the history, and returns it with its turn's number."""
    if api == "chat":
        completion = client.chat.completions.create(model="baton", messages=history)
        text, extra = completion.choices[0].message.content, completion.model_extra
    else:
        response = client.responses.create(model="baton", input=history)
        text, extra = response.output_text, response.model_extra
    assert text and extra
    history.append({"role": "assistant", "content": text})
    return text, extra["baton"]["turn"]


def image(api: str, path: str) -> dict[str, object]:
    url = "data:image/png;base64," + base64.b64encode(Path(path).read_bytes()).decode()
    if api == "chat":
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "input_image", "image_url": url}


def main() -> None:
    url, key, api, turns, *paths = sys.argv[1:]
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=key)
    history: list[Any] = []
    for path in paths:
        history.append({"role": "user", "content": [image(api, path)]})
        try:
            print(200, send(client, api, history)[0], sep="\n")
        except openai.APIStatusError as error:
            print(f"{error.status_code} {error.code}", error.message, sep="\n")
        for _ in range(int(turns)):
            history.append({"role": "user", "content": "Go on."})
            _, last = send(client, api, history)
        print("turn", last)


if __name__ == "__main__":
    main()
