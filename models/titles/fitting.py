"""Fits the title language model, and measures it."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.nn.lstm import Dropouts, LstmShape
from models.nn.vocabulary import Vocabulary
from models.titles.embeddings import shared_embeddings
from models.titles.language_model import BATCH, MODEST, POPULAR, UNRATED, TitleLstm
from models.titles.words import title_words
from models.training.loop import History, Plan, fit, shuffled_batches, training_device
from models.training.pretraining import Pretraining, pretrain, start_token_bias

MOST_HELD_OUT = 1000


class Worded(NamedTuple):
    words: Sequence[str]
    tier: str


@dataclass(frozen=True)
class TitleConfig:
    shape: LstmShape
    dropouts: Dropouts
    plan: Plan


def sized_recipe(embedding: int, hidden: int) -> TitleConfig:
    """A wider model needs more dropout, and a lower rate."""
    share = min(0.3, 0.1 * hidden / 256)
    dropouts = Dropouts(words=share / 6, inputs=share, recurrent=share, outputs=share + 0.1)
    rate = min(8e-3, 3 / hidden)
    plan = Plan(8, rate, weight_decay=0.15, patience=None, bfloat16_on_cpu=True)
    return TitleConfig(LstmShape(embedding, hidden), dropouts, plan)


def tiers_by_votes(votes: Sequence[float | None]) -> list[str]:
    """The better voted half is what the generator imitates. With no votes at all, that is every title."""
    known = [count for count in votes if count is not None]
    if not known:
        return [POPULAR] * len(votes)
    middle = statistics.median(known)
    if middle == min(known):  # Most notebooks get no vote, and those are not the better half.
        middle = min((count for count in known if count > middle), default=middle)
    return [UNRATED if count is None else POPULAR if count >= middle else MODEST for count in votes]


def fit_language_model(
    vocabulary: Vocabulary, titles: Sequence[Worded], recipe: TitleConfig, pretraining: Pretraining | None = None
) -> tuple[TitleLstm, History]:
    torch.manual_seed(recipe.plan.seed)
    lstm = TitleLstm(vocabulary, recipe.shape, recipe.dropouts)
    lstm.embeddings.weight.data *= 0.3
    rated = [row for row, title in enumerate(titles) if title.tier != UNRATED]
    held = {rated[at] for at in torch.randperm(len(rated))[: min(MOST_HELD_OUT, 1 + len(rated) // 20)].tolist()}
    held_out = [titles[row].words for row in sorted(held)]
    sequences = [lstm.number_title(*title) for row, title in enumerate(titles) if row not in held]
    shares = {tier: count / len(rated) for tier, count in Counter(titles[row].tier for row in rated).items()}
    size = min(max(len(sequences) // 100, 8), 1024 if training_device().type == "cuda" else 512)

    def loss(rows: Tensor) -> Tensor:
        return lstm.sampled_loss(sorted((sequences[row] for row in rows.tolist()), key=len))

    def validate() -> dict[str, float]:
        measured = perplexity(lstm, held_out, shares)
        return {"loss": math.log(measured), "perplexity": measured}

    if pretraining:
        texts = [
            *(title_words(text) for text in pretraining.unlabelled),
            *(t.words for r, t in enumerate(titles) if r not in held),
        ]
        pretrain(lstm, texts, pretraining.method, pretraining.plan)
    start_token_bias(lstm, sequences)
    lstm.cpu()
    with shared_embeddings(lstm):
        history = fit(
            lstm,
            lambda epoch: shuffled_batches(len(sequences), size),
            loss,
            validate,
            recipe.plan,
            name="Titles",
            data=titles,
        )
    return lstm.cpu(), history


@torch.no_grad()
def perplexity(lstm: TitleLstm, titles: Sequence[Sequence[str]], shares: dict[str, float]) -> float:
    """Per word, counting the unknown word and the end. A title's votes are not given away: they are summed out."""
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
