"""Fits the title language model, and measures it."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.nn.batching import padded
from models.nn.encoder import base_encoder
from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.vocabulary import PADDING, Vocabulary
from models.titles.language_model import BATCH, MODEST, POPULAR, UNRATED, TitleLstm
from models.titles.words import title_words
from models.training.loop import History, Plan, fit, shuffled_batches, training_device
from models.training.pretraining import Pretraining, pretrain, start_token_bias
from models.training.splits import hold_out

MOST_HELD_OUT = 1000
MOST_PIECES = 24


class RatedTitle(NamedTuple):
    words: Sequence[str]
    tier: str


@dataclass(frozen=True)
class TitleConfig:
    shape: LstmShape
    dropouts: Dropouts
    plan: Plan


def sized_config(embedding: int, hidden: int) -> TitleConfig:
    """Gives a wider model more dropout, and a lower rate."""
    share = min(0.3, 0.1 * hidden / 256)
    dropouts = Dropouts(words=share / 6, inputs=share, recurrent=share, outputs=share + 0.1)
    rate = min(8e-3, 3 / hidden)
    plan = Plan(8, rate, weight_decay=0.15, patience=None, bfloat16_on_cpu=True)
    return TitleConfig(LstmShape(embedding, hidden), dropouts, plan)


def tiers_by_votes(votes: Sequence[float | None]) -> list[str]:
    """Marks the better voted half, the other half and the rest. With no votes at all, every title is popular."""
    known = [count for count in votes if count is not None]
    if not known:
        return [POPULAR] * len(votes)
    middle = statistics.median(known)
    if middle == min(known):  # Most notebooks get no vote, and those are not the better half.
        middle = min((count for count in known if count > middle), default=middle)
    return [UNRATED if count is None else POPULAR if count >= middle else MODEST for count in votes]


def fit_language_model(
    vocabulary: Vocabulary, titles: Sequence[RatedTitle], config: TitleConfig, pretraining: Pretraining | None = None
) -> tuple[TitleLstm, History]:
    torch.manual_seed(config.plan.seed)
    lstm = TitleLstm(vocabulary, config.shape, config.dropouts)
    lstm.embeddings.weight.data *= 0.3
    rated = [title for title in titles if title.tier != UNRATED]
    kept, held = hold_out(rated, 0.05, lambda title: " ".join(title.words), most=MOST_HELD_OUT)
    training = [*kept, *(title for title in titles if title.tier == UNRATED)]
    sequences = [lstm.number_title(*title) for title in training]
    shares = {tier: count / len(rated) for tier, count in Counter(title.tier for title in rated).items()}
    size = min(max(len(sequences) // 100, 8), 1024 if training_device().type == "cuda" else 512)

    def loss(rows: Tensor) -> Tensor:
        return lstm.sampled_loss(sorted((sequences[row] for row in rows.tolist()), key=len))

    def validate() -> dict[str, float]:
        measured = perplexity(lstm, [title.words for title in held], shares)
        return {"loss": math.log(measured), "perplexity": measured}

    if pretraining:
        texts = [*map(title_words, pretraining.unlabelled), *(title.words for title in training)]
        pretrain(lstm, texts, pretraining.method, pretraining.plan)
    start_token_bias(lstm, sequences)
    lstm.cpu()
    with _shared_embeddings(lstm):
        history = fit(
            lstm,
            lambda epoch: shuffled_batches(len(sequences), size),
            loss,
            validate,
            config.plan,
            name="Titles",
            data=titles,
        )
    return lstm.cpu(), history


@torch.no_grad()
def perplexity(lstm: TitleLstm, titles: Sequence[Sequence[str]], shares: dict[str, float]) -> float:
    """Measures it per word, counting the unknown word and the end. A title's votes are summed out, not given."""
    total = 0.0
    for start in range(0, len(titles), BATCH):
        batch = titles[start : start + BATCH]
        starts = np.cumsum([0, *(len(words) + 1 for words in batch[:-1])])
        by_tier = []
        for tier, share in shares.items():
            losses = functional.nll_loss(
                *lstm.predict([lstm.number_title(words, tier) for words in batch]), reduction="none"
            )
            by_tier.append(math.log(share) - np.add.reduceat(losses.cpu().numpy(), starts))
        total -= np.logaddexp.reduce(by_tier).sum()
    return math.exp(total / sum(len(words) + 1 for words in titles))


@contextmanager
def _shared_embeddings(lstm: Lstm) -> Iterator[None]:
    """Adds parts for meaning and spelling to each word's vector, since most words are too rare to learn one alone.

    On leaving, only the sum is kept.
    """
    own = lstm.embeddings
    lstm.embeddings = shared = _ComposedEmbedding(own, lstm.vocabulary.tokens)  # type: ignore[assignment]
    yield
    own.weight.data = shared.eval().weight.detach()
    lstm.embeddings = own


class _ComposedEmbedding(nn.Module):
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
        self.register_buffer("pieces", padded([pieces.number(word) for word in spelled]), persistent=False)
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
