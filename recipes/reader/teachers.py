"""Has two larger encoders read the training texts: `python -m recipes.reader.teachers FOLDER`, with transformers."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from models.nn.batching import equal_length_batches
from models.training.loop import training_device
from recipes.reader.data import Text
from recipes.reader.texts import training_texts

# Each has its own way to make one vector of its tokens' states.
TEACHERS: dict[str, Callable[[Tensor], Tensor]] = {
    "ibm-granite/granite-embedding-small-english-r2": lambda states: states[:, 0],
    "sentence-transformers/all-mpnet-base-v2": lambda states: states.mean(1),
}
MAX_TOKENS = 96


@torch.no_grad()
def read(teacher: str, texts: Sequence[Text]) -> Tensor:
    from transformers import AutoModel, AutoTokenizer

    device = training_device()
    encoder = AutoModel.from_pretrained(teacher, dtype=torch.float32).to(device).eval()
    tokens = AutoTokenizer.from_pretrained(teacher)(list(map(_prose, texts)), truncation=True, max_length=MAX_TOKENS)
    vectors = torch.empty(len(texts), encoder.config.hidden_size, dtype=torch.float16)
    with torch.autocast(device.type, torch.bfloat16):
        for rows, ids in equal_length_batches(tokens["input_ids"]):
            vectors[rows] = TEACHERS[teacher](encoder(ids.to(device)).last_hidden_state.float()).half().cpu()
    return vectors


def vectors_file(folder: Path, teacher: str) -> Path:
    return folder / f"{Path(teacher).name}.pt"


def _prose(text: Text) -> str:
    headline, summary = text
    ended = not summary or headline[-1] in ".?!"
    return f"{headline}{'' if ended else '.'} {summary}".strip()


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    texts = training_texts().texts
    for teacher in TEACHERS:
        torch.save(read(teacher, texts), vectors_file(folder, teacher))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
