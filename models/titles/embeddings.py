"""Word embeddings that share what they learn. Most title words are too rare to learn a vector alone."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from models.nn.encoder import base_encoder
from models.nn.lstm import Lstm
from models.nn.vocabulary import PADDING, Vocabulary

MOST_PIECES = 24


@contextmanager
def shared_embeddings(lstm: Lstm) -> Iterator[None]:
    """Inside, a word's vector is its own plus parts for its meaning and spelling. On leaving, the sum is kept."""
    own = lstm.embeddings
    lstm.embeddings = shared = _Shared(own, lstm.vocabulary.tokens)  # type: ignore[assignment]
    yield
    own.weight.data = shared.eval().weight.detach()
    lstm.embeddings = own


class _Shared(nn.Module):
    """Composes only the vectors that it is asked for."""

    meanings: Tensor
    pieces: Tensor

    def __init__(self, own: nn.Embedding, words: Sequence[str]) -> None:
        super().__init__()
        self.own = own
        width = own.embedding_dim
        meanings = base_encoder().embed(words).clone()
        self.register_buffer("meanings", (meanings - meanings.mean(0)) / meanings.std(0), persistent=False)
        self.from_meaning = nn.Sequential(nn.Linear(meanings.shape[1], 512), nn.GELU(), nn.Linear(512, width))
        spelled = [_pieces(word)[:MOST_PIECES] for word in words]
        pieces = Vocabulary.count(spelled, min_count=4)
        numbered = [torch.from_numpy(pieces.number(word)).long() for word in spelled]
        self.register_buffer("pieces", pad_sequence(numbered, batch_first=True), persistent=False)
        self.from_spelling = nn.EmbeddingBag(len(pieces), width, padding_idx=PADDING)
        nn.init.normal_(self.from_spelling.weight, std=0.02)

    @property
    def weight(self) -> Tensor:
        return self(torch.arange(len(self.meanings), device=self.meanings.device))

    def forward(self, ids: Tensor) -> Tensor:  # (words,) -> (words, width)
        return self.own(ids) + 0.15 * self.from_meaning(self.meanings[ids]) + self.from_spelling(self.pieces[ids])


def _pieces(word: str) -> list[str]:
    marked = f"<{word}>"
    shape = re.sub(r"\d", "0", re.sub(r"[^\W\d]+", "a", word))
    return [f"shape {shape}", *(marked[at : at + size] for size in (3, 4) for at in range(len(marked) - size + 1))]
