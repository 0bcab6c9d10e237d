"""Word embeddings that share what they learn. Most title words are too rare to learn a vector alone."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from models.encoder import base_encoder
from models.lstm import Lstm
from models.vocabulary import Vocabulary


@contextmanager
def shared_embeddings(lstm: Lstm) -> Iterator[None]:
    """Inside, a word's vector is its own plus parts for its meaning and spelling. On leaving, the sum is kept."""
    parametrize.register_parametrization(
        lstm.embeddings, "weight", _SharedParts(lstm.vocabulary.tokens, lstm.shape.embedding)
    )
    yield
    parametrize.remove_parametrizations(lstm.embeddings, "weight")


class _SharedParts(nn.Module):
    meanings: Tensor
    pieces: Tensor
    starts: Tensor

    def __init__(self, words: Sequence[str], width: int) -> None:
        super().__init__()
        meanings = base_encoder().embed(words).clone()
        self.register_buffer("meanings", (meanings - meanings.mean(0)) / meanings.std(0), persistent=False)
        self.from_meaning = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(meanings.shape[1], 3 * width), nn.GELU(), nn.Linear(3 * width, width)
        )
        spelled = [_pieces(word) for word in words]
        pieces = Vocabulary.count(spelled, min_count=3)
        self.register_buffer("pieces", torch.from_numpy(np.concatenate([*map(pieces.number, spelled)])), False)
        self.register_buffer("starts", torch.tensor([0, *map(len, spelled[:-1])]).cumsum(0).int(), False)
        self.from_spelling = nn.EmbeddingBag(len(pieces), width)
        nn.init.normal_(self.from_spelling.weight, std=0.02)

    def forward(self, own: Tensor) -> Tensor:  # (vocabulary, width)
        return own + 0.15 * self.from_meaning(self.meanings) + self.from_spelling(self.pieces, self.starts)


def _pieces(word: str) -> list[str]:
    marked = f"<{word}>"
    shape = re.sub(r"\d", "0", re.sub(r"[^\W\d]+", "a", word))
    return [f"shape {shape}", *(marked[at : at + size] for size in (3, 4) for at in range(len(marked) - size + 1))]
