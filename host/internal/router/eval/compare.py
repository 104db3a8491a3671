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

from semantic_router import Route
from semantic_router.encoders import DenseEncoder
from semantic_router.routers import SemanticRouter

BASE_URL = "http://127.0.0.1:8089/v1"
MODEL = "all-MiniLM-L6-v2"
# What semantic-router's own encoder for this model has.
DEFAULT_THRESHOLD = 0.5


class Served(DenseEncoder):
    def __call__(self, docs: list[Any]) -> list[list[float]]:
        request = urllib.request.Request(f"{BASE_URL}/embeddings", json.dumps({"input": docs}).encode())
        with urllib.request.urlopen(request) as reply:
            return [row["embedding"] for row in json.load(reply)["data"]]


def theirs(suite: Path, threshold: float) -> tuple[float, float]:
    """Return the accuracy in scope, and the recall out of scope. A route has all that an agent declares."""
    routes = []
    for agent in json.loads((suite / "agents.json").read_text("utf-8"))["agents"]:
        texts = [text for topic in agent["scope"] for text in (topic["description"], *topic.get("examples", []))]
        routes.append(Route(name=agent["name"], utterances=[agent["description"], *texts]))
    router = SemanticRouter(encoder=Served(name=MODEL, score_threshold=threshold), routes=routes, auto_sync="local")
    right: dict[bool, list[bool]] = {True: [], False: []}
    for line in (suite / "cases.jsonl").read_text("utf-8").splitlines():
        turn = json.loads(line)["turns"][0]
        right[turn["agent"] is not None].append(router(turn["user"]).name == turn["agent"])
    return sum(right[True]) / len(right[True]), sum(right[False]) / len(right[False])


def ours(baton: str, suite: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "baton.yaml")
        config.write_text(json.dumps({"router": {"embeddings": {"base_url": BASE_URL, "name": MODEL}}}))
        report = json.loads(subprocess.check_output([baton, "eval", suite, "--config", config, "--json"]))
    if report.get("notes"):
        sys.exit(report["notes"][0])
    return report["in_scope_accuracy"], report["out_of_scope_recall"]


if __name__ == "__main__":
    print("score (accuracy in scope): Baton; semantic-router; semantic-router when made to choose")
    for path in map(Path, sys.argv[2:]):
        results = ours(sys.argv[1], path), theirs(path, DEFAULT_THRESHOLD), theirs(path, -1)
        print(f"{path.name:12}", *(f"{50 * (inside + outside):5.1f} ({100 * inside:.1f})" for inside, outside in results))
