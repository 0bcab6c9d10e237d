"""Judges a text by its words alone: whether it is a headline, and how far the story that it tells could go.

A scorer learns from single submissions of plausible stories. So it has never met spam or chat, and it takes big news
for a loser, since many copies are submitted and one wins. This model makes up for both, and no retraining changes it.
"""

import threading
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.frontpage.items import Item, plain_item
from models.frontpage.networks.base import Inputs, first_and_mean
from models.frontpage.networks.features import HEADLINE_FIGURES, WORD_BUCKETS, headline_shapes, word_term
from models.frontpage.outcomes import Floats
from models.language import is_english, is_gibberish
from models.nn.batching import packs, similar_length_rows
from models.nn.encoder import base_encoder
from models.nn.int8 import use_int8
from models.nn.packing import LARGE_MATRIX, pack, unpack
from models.nn.task_encoder import TaskEncoder
from models.reader.reader import load_reader
from models.storage import load_model, save_model
from models.versions import SHIPPED_FOLDER

HIDDEN = 256
CLOSE_LAYERS = (2, 4)  # The second opinion reads the base encoder's states after so many layers.
SURE = 2.5  # A first logit that is further than this from zero needs no second opinion.

# These were chosen on hn's rows of 2018 and 2022, against duds that neither training nor the benchmark has.
LEAST_HEADLINE = -1.0  # a logit, which about one real headline in a hundred is below
DOUBT_FROM, PER_DOUBT, MOST_DOUBT = 1.5, 0.7, 4.0
BIG_NEWS, FULL_PULL, BIG_LOGIT = (0.55, 0.65), 0.75, 1.7  # The pull grows over this range of significance.
MAYBE_BIG = -0.8  # The reader is several times slower, so it is asked only where our guess at its logit is above this.


class HeadlineModel(nn.Module):
    """Gives three logits: that a text is a headline, a guess at its significance, and its story's appeal.

    Its own layer is quick, but knows little beyond its training. Where that is unsure, a head on the frozen base
    encoder gives a second opinion, and the two are averaged.
    """

    story_words: Tensor

    def __init__(self, encoder: TaskEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.hidden = nn.Linear(2 * encoder.width + HEADLINE_FIGURES, HIDDEN)
        self.output = nn.Linear(HIDDEN, 2)
        self.second_opinion = nn.Sequential(
            nn.Dropout(0.15),
            nn.Linear(len(CLOSE_LAYERS) * encoder.width + HEADLINE_FIGURES, HIDDEN),
            nn.GELU(),
            nn.Linear(HIDDEN, 1),
        )
        self.appeal = nn.Linear(encoder.width + HEADLINE_FIGURES, 1)
        self.headline_words = nn.Parameter(torch.zeros(WORD_BUCKETS))
        self.register_buffer("story_words", torch.zeros(WORD_BUCKETS))

    def read(self, texts: Sequence[str]) -> Inputs:
        return Inputs.of(self.encoder.tokenize(texts), shapes=headline_shapes(texts))

    def forward(self, batch: Inputs) -> Tensor:  # (batch, 3)
        ids = batch["tokens"]
        first, mean = first_and_mean(self.encoder, batch)
        gist = torch.cat([mean, batch["shapes"]], 1)
        headline, significance = self.output(functional.gelu(self.hidden(torch.cat([first, gist], 1)))).float().T
        headline = headline + word_term(self.headline_words, ids)
        return torch.stack([headline, significance, self.appeal(gist)[:, 0] + word_term(self.story_words, ids)], 1)

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> Floats:
        inputs, logits = self.read(texts), torch.empty(len(texts), 3)
        for rows in similar_length_rows(inputs.lengths.tolist()):
            logits[rows] = self(inputs.take(np.array(rows)))
        unsure = np.flatnonzero(logits[:, 0].abs() < SURE)
        if len(unsure):
            logits[unsure, 0] += self.second_opinion(close_reading(inputs.take(unsure)))[:, 0]
            logits[unsure, 0] /= 2
        return logits.numpy()

    def save(self, path: Path) -> None:
        settings = {"task": "headlines", "encoder": self.encoder.settings()}
        save_model(path, pack(self.state_dict(), LARGE_MATRIX), settings)


@torch.no_grad()
def close_reading(inputs: Inputs) -> Tensor:
    """Returns what the second opinion reads: the base encoder's mean states, and the shape of each text."""
    base = base_encoder()
    means = torch.empty(len(inputs), len(CLOSE_LAYERS), base.shape.hidden_size)
    texts = [row[:length] for row, length in zip(inputs["tokens"].numpy(), inputs.lengths, strict=True)]
    for batch in packs(texts):
        for depth, states in enumerate(islice(base.packed_states(batch), max(CLOSE_LAYERS) + 1)):
            if depth in CLOSE_LAYERS:
                means[batch.rows, CLOSE_LAYERS.index(depth)] = batch.means(states)
    return torch.cat([functional.layer_norm(means, means.shape[2:]).flatten(1), inputs["shapes"]], 1)


@cache
def headline_model(path: Path = SHIPPED_FOLDER / "frontpage" / "headlines.safetensors") -> HeadlineModel:
    tensors, settings = load_model(path)
    model = HeadlineModel(TaskEncoder.from_settings(settings["encoder"]))
    model.load_state_dict(unpack(tensors), assign=True)
    use_int8(model.encoder.layers)
    return model.eval().requires_grad_(False)


class _Latest(threading.local):
    """Holds the texts that this thread judged last, since one reply asks several things about the same ones."""

    def __init__(self) -> None:
        self.rows: dict[str, int] = {}
        self.logits: Floats = np.empty((0, 3), np.float32)


_latest = _Latest()


def _logits(headlines: Sequence[str]) -> Floats:
    if not all(headline in _latest.rows for headline in headlines):
        _latest.logits = headline_model().logits(headlines)
        _latest.rows = {headline: row for row, headline in enumerate(headlines)}
    return _latest.logits[[_latest.rows[headline] for headline in headlines]]


def are_headlines(texts: Sequence[str]) -> list[bool]:
    """Tells headlines from chat, spam, fragments and noise. In another language, all but keyboard mash passes."""
    plain = [plain_item(Item(text)).headline for text in texts]
    accepted = (_logits(plain)[:, 0] >= LEAST_HEADLINE).tolist()
    return [
        bool(text) and (passes or not (is_english(text) or is_gibberish(text)))
        for text, passes in zip(plain, accepted, strict=True)
    ]


def corrections(headlines: Sequence[str]) -> Floats:
    """Returns what `corrected` needs, (headlines, 3): the headline's logit, its appeal and the pull of big news."""
    headline, guess, appeal = _logits(headlines).T
    pull = np.zeros_like(guess)
    if rows := np.flatnonzero(guess > MAYBE_BIG).tolist():
        readings = load_reader(SHIPPED_FOLDER / "significance.safetensors").read([(headlines[row], "") for row in rows])
        pull[rows] = np.interp(readings.significance.numpy(), BIG_NEWS, (0, FULL_PULL))
    return np.column_stack([headline, appeal, pull])


def corrected(logits: Tensor, corrections: Tensor) -> Tensor:
    """Corrects the logits, (..., headlines, targets), of a scorer for Hacker News.

    Big news is pulled towards one high logit, since a fixed lift would leave a war below an ordinary blog post. Doubt
    starts well above the refusal, since the scorer likes a short text the more, the less it resembles news. What
    is refused gets no credit from the scorer at all.
    """
    headline, appeal, pull = corrections.split(1, 1)
    logits = logits + appeal
    logits = logits + pull * (BIG_LOGIT - logits).clamp(min=0)
    return torch.where(headline < LEAST_HEADLINE, logits.clamp(max=0), logits) - _doubt(headline)


def doubts(headlines: Sequence[str]) -> list[float]:
    """Returns what each text's logit loses for reading like a dud."""
    return _doubt(torch.from_numpy(_logits(headlines)[:, 0])).tolist()


def _doubt(headline: Tensor) -> Tensor:
    return (PER_DOUBT * (DOUBT_FROM - headline)).clamp(0, MOST_DOUBT)
