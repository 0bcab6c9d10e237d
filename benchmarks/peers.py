"""Times other ways to embed texts. It runs in the peers' own interpreter: a request in as JSON, and figures out."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

DEFAULT, ONNX = "sentence-transformers", "ONNX Runtime int8"
BATCH = 32
WARM_UP = 64


def time_peers(python: Path, texts: Sequence[str], clock: str) -> dict[str, Any]:
    """Returns each peer's rate, by the function of `time` that `clock` names."""
    request = json.dumps({"texts": texts, "clock": clock})
    command = [str(python), "-P", __file__]
    answer = subprocess.run(command, input=request, text=True, stdout=subprocess.PIPE, check=True)
    return json.loads(answer.stdout)


def _answer(texts: list[str], clock: str) -> dict[str, Any]:
    import onnxruntime
    import torch
    from huggingface_hub import hf_hub_download
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    file = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(file, options)

    def through_onnx(some: list[str]) -> list[np.ndarray]:
        """Takes them in batches sorted by their number of tokens, which is its fastest way."""
        tokens = sorted(model.tokenizer(some, truncation=True)["input_ids"], key=len)
        found = []
        for start in range(0, len(tokens), BATCH):
            batch = tokens[start : start + BATCH]
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            mask = (ids > 0).astype(np.int64)
            states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
            found.append((states * mask[..., None].astype(np.float32)).sum(1) / mask.sum(1, keepdims=True))
        return found

    def timed(embed: Callable[[list[str]], object]) -> dict[str, float]:
        embed(texts[:WARM_UP])
        start = getattr(time, clock)()
        embed(texts)
        return {"rate": len(texts) / (getattr(time, clock)() - start)}

    return {"figures": {DEFAULT: timed(model.encode), ONNX: timed(through_onnx)}}


if __name__ == "__main__":
    print(json.dumps(_answer(**json.load(sys.stdin))))
