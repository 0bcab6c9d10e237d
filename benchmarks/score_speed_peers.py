"""Run by `score_speed` in the peers' own interpreter: headlines as JSON on standard input, figures out."""

import json
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np

BATCH = 32
SINGLES = 300
COMPARED = 500


def timed(embed: Callable[[list[str]], object], headlines: list[str]) -> dict[str, float]:
    embed(headlines[:200])
    singles = [_seconds(embed, [headline]) for headline in headlines[:SINGLES]]
    return {"rate": len(headlines) / _seconds(embed, headlines), "latency": statistics.median(singles)}


def _seconds(embed: Callable[[list[str]], object], headlines: list[str]) -> float:
    start = time.perf_counter()
    embed(headlines)
    return time.perf_counter() - start


def main() -> None:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from sentence_transformers import SentenceTransformer

    headlines = json.load(sys.stdin)
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    figures = {"sentence-transformers": timed(model.encode, headlines)}
    session = onnxruntime.InferenceSession(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"))

    def embed(texts: list[str]) -> list[np.ndarray]:
        """In batches sorted by their number of tokens, which is its fastest way."""
        tokens = sorted(model.tokenizer(texts)["input_ids"], key=len)
        vectors = []
        for start in range(0, len(tokens), BATCH):
            batch = tokens[start : start + BATCH]
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            mask = (ids > 0).astype(np.int64)
            states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
            vectors.append((states * mask[..., None].astype(np.float32)).sum(1) / mask.sum(1, keepdims=True))
        return vectors

    figures["ONNX Runtime int8"] = timed(embed, headlines)
    print(json.dumps({"figures": figures, "vectors": model.encode(headlines[:COMPARED]).tolist()}))


if __name__ == "__main__":
    main()
