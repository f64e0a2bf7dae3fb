"""llama.cpp's server on loopback, with a model that is real but too small to judge anything."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from support import need

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 8192
# Fixed now, since each test is given a cache folder of its own.
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def _convert(folder, target):
    """The model is published as safetensors, and llama.cpp reads only GGUF."""
    import gguf
    import numpy

    config, words = (json.loads((folder / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary, special = words["model"]["vocab"], {token["id"] for token in words["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if n in special else kinds.NORMAL for n in range(len(vocabulary))])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    data = numpy.memmap(folder / "model.safetensors", mode="r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if name == "__metadata__":
            continue
        halves = data[start:][slice(*entry["data_offsets"])].view("<u2")  # bfloat16: a float's upper half
        weights = (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(
            names.get_name(name, [".weight"]), gguf.quants.quantize(weights, kind), raw_dtype=kind
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def weights():
    file = _CACHE / "greenproof-tests" / "SmolLM2-135M-Instruct-Q8_0.gguf"
    if not file.exists():
        need(find_spec("gguf") and find_spec("huggingface_hub"), "gguf and huggingface_hub")
        from huggingface_hub import hf_hub_download

        for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
            fetched = hf_hub_download(REPOSITORY, name, cache_dir=_CACHE / "huggingface" / "hub")
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{os.getpid()}")
        _convert(Path(fetched).parent, draft)
        draft.replace(file)
    return file


@contextmanager
def llama_server():
    """Yields the model's name for each protocol, as it is written on the command line."""
    program = need(shutil.which("llama-server"), "llama.cpp's llama-server")
    file = weights()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT_TOKENS} --parallel 1 --threads 1 --seed 1"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([program, "--model", file, *options.split()], **quiet) as server:
        try:
            deadline = time.monotonic() + 120
            while not _is_up(url):
                assert server.poll() is None and time.monotonic() < deadline, "llama-server did not start"
                time.sleep(0.1)
            yield {"openai": f"openai/smollm2@{url}/v1", "anthropic": f"anthropic/smollm2@{url}"}
        finally:
            server.kill()


def _is_up(url):
    try:
        with urllib.request.urlopen(f"{url}/health", timeout=5):
            return True
    except OSError:
        return False
