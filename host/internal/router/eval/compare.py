"""Score semantic-router beside Baton on some suites, with the encoder of serve_embeddings.py, which must be running.

    pip install semantic-router==1.1.1
    python compare.py BATON SUITE...
"""

import json
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

from semantic_router import IndexedRouter, Route
from semantic_router.encoders import DenseEncoder

BASE_URL = "http://127.0.0.1:8089/v1"
MODEL = "all-MiniLM-L6-v2"
LABELS = 100


class Served(DenseEncoder):
    def __call__(self, docs: list[Any]) -> list[list[float]]:
        request = urllib.request.Request(f"{BASE_URL}/embeddings", json.dumps({"input": docs}).encode())
        with urllib.request.urlopen(request) as reply:
            return [row["embedding"] for row in json.load(reply)["data"]]


def theirs(suite: Path, labels: int) -> tuple[float, float]:
    """Return the accuracy in scope, and the recall out of scope.

    A route has all that an agent declares. Without labels semantic-router always chooses. With them it is
    calibrated as its README says.
    """
    routes = []
    for agent in json.loads((suite / "agents.json").read_text("utf-8"))["agents"]:
        texts = [text for topic in agent["scope"] for text in (topic["description"], *topic.get("examples", []))]
        routes.append(Route(name=agent["name"], utterances=[agent["description"], *texts]))
    router = IndexedRouter(encoder=Served(name=MODEL), routes=routes)
    turns = [json.loads(line)["turns"][0] for line in (suite / "cases.jsonl").read_text("utf-8").splitlines()]
    if labels:
        router.fit(X=[turn["user"] for turn in turns[:labels]], y=[turn["agent"] for turn in turns[:labels]])
        router.confidence_threshold = 0.5
    right: dict[bool, list[bool]] = {True: [], False: []}
    for turn in turns[labels:]:
        right[turn["agent"] is not None].append(router(turn["user"]).name == turn["agent"])
    return sum(right[True]) / len(right[True]), sum(right[False]) / len(right[False])


def ours(baton: str, suite: Path, labels: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "baton.yaml")
        config.write_text(json.dumps({"router": {"embeddings": {"base_url": BASE_URL, "name": MODEL}}}))
        learn = ["--learn", str(labels)] if labels else []
        report = json.loads(subprocess.check_output([baton, "eval", suite, "--config", config, "--json", *learn]))
    if report.get("notes"):
        sys.exit(report["notes"][0])
    return report["in_scope_accuracy"], report["out_of_scope_recall"]


if __name__ == "__main__":
    print(f"score (accuracy in scope): Baton and semantic-router, and then both with {LABELS} labels")
    for path in map(Path, sys.argv[2:]):
        results = [result for n in (0, LABELS) for result in (ours(sys.argv[1], path, n), theirs(path, n))]
        print(f"{path.name:12}", *(f"{50 * (inside + outside):5.1f} ({100 * inside:.1f})" for inside, outside in results))
