"""Downloads a SmolLM2 model and writes it as a bfloat16 GGUF file: convert.py REPOSITORY OUT.

llama.cpp's own converter is not in its conda package, and needs PyTorch. This one handles the one
architecture that the live tests use, with the weights copied bit for bit.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download


def tensors(path):
    """Yields each tensor of a safetensors file, as raw 16-bit words."""
    with open(path, "rb") as file:
        size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(size))
    header.pop("__metadata__", None)
    for name, info in header.items():
        if info["dtype"] != "BF16":
            sys.exit(f"{name} is {info['dtype']}: only bfloat16 weights can be converted")
        offset = 8 + size + info["data_offsets"][0]
        yield name, np.memmap(path, np.uint16, "r", offset, tuple(info["shape"]))


def interleave(weights, heads):
    """Reorders the rows of each head, since llama.cpp rotates neighbours where transformers rotates halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_vocabulary(writer, folder):
    vocabulary = gguf.vocab.BpeVocab(folder)
    special = {token["id"] for token in json.loads((folder / "tokenizer.json").read_bytes())["added_tokens"]}
    tokens = [text for text, _, _ in vocabulary.all_tokens()]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if i in special else gguf.TokenType.NORMAL for i in range(len(tokens))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    writer.add_add_bos_token(False)


def main(repository, out):
    wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "vocab.json", "model.safetensors"]
    folder = Path(snapshot_download(repository, allow_patterns=wanted, local_dir=Path(out).parent / "download"))
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] != "llama" or config["vocab_size"] != 49152:
        sys.exit(f"{repository} is not a SmolLM2 model: convert it with llama.cpp's tools, and set BATON_LIVE_GGUF")

    writer = gguf.GGUFWriter(out, "llama")
    add_shape(writer, config)
    add_vocabulary(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(folder / "model.safetensors"):
        if name.endswith("q_proj.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        if name.endswith("k_proj.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        name = names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:  # llama.cpp wants norms as float32
            writer.add_tensor(name, (weights.astype(np.uint32) << 16).view(np.float32))
        else:
            writer.add_tensor(name, weights.view(np.uint8), raw_dtype=gguf.GGMLQuantizationType.BF16)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
