"""Serve all-MiniLM-L6-v2 on loopback in OpenAI's embeddings protocol, to measure the router with it.

    pip install onnxruntime "tokenizers<1" huggingface_hub numpy
    python serve_embeddings.py [PORT]

Then set router.embeddings to {base_url: "http://127.0.0.1:8089/v1", name: all-MiniLM-L6-v2}.
"""

import json
import sys
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

# The ONNX export of sentence-transformers/all-MiniLM-L6-v2, unquantised.
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256

tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(MAX_TOKENS)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"), options)


@lru_cache(maxsize=20_000)
def embed(text: str) -> list[float]:
    """Return the mean of the token vectors at length one, as sentence-transformers does."""
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return [round(float(x), 6) for x in mean / np.linalg.norm(mean)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        try:
            given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            texts = [given] if isinstance(given, str) else given
            data = [{"object": "embedding", "index": i, "embedding": embed(t)} for i, t in enumerate(texts)]
        except (KeyError, TypeError, ValueError):
            self.answer(400, {"error": {"message": 'send JSON with "input": a text or a list of texts'}})
        else:
            self.answer(200, {"object": "list", "model": REPOSITORY, "data": data})

    def answer(self, status: int, value: dict[str, object]) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Keep quiet: a suite makes thousands of requests."""


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8089), Handler)
    print(f"serving http://127.0.0.1:{server.server_port}/v1", file=sys.stderr)
    server.serve_forever()
