"""Judges a text by its words alone: whether it is a headline, and how far the story that it tells could go.

A scorer learns from single submissions of plausible stories. So it has never met spam or chat, and it takes big news
for a loser, since many copies are submitted and one wins. This model makes up for both, and no retraining changes it.
"""

from collections.abc import Sequence
from functools import cache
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
from models.nn.batching import similar_length_rows
from models.nn.encoder import serving_dtype
from models.nn.packing import LARGE_MATRIX, pack, unpack
from models.nn.task_encoder import TaskEncoder
from models.reader.reader import load_reader
from models.storage import load_model, save_model
from models.versions import SHIPPED_FOLDER

HIDDEN = 256

# These were chosen on hn's validation rows.
LEAST_HEADLINE = -1.0  # a logit, which about one real headline in a hundred is below
PER_DOUBT, MOST_DOUBT = 0.65, 4.0
BIG_NEWS_FROM, PER_SIGNIFICANCE = 0.55, 7.0
MAYBE_BIG = -0.8  # The reader is several times slower, so it is asked only where our guess at its logit is above this.


class HeadlineModel(nn.Module):
    """Gives three logits: that a text is a headline, a guess at its significance, and its story's appeal."""

    story_words: Tensor

    def __init__(self, encoder: TaskEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.hidden = nn.Linear(2 * encoder.width + HEADLINE_FIGURES, HIDDEN)
        self.output = nn.Linear(HIDDEN, 2)
        self.headline_words = nn.Parameter(torch.zeros(WORD_BUCKETS))
        self.register_buffer("story_words", torch.zeros(WORD_BUCKETS))

    def read(self, texts: Sequence[str]) -> Inputs:
        return Inputs.of(self.encoder.tokenize(texts), shapes=headline_shapes(texts))

    def forward(self, batch: Inputs) -> Tensor:  # (batch, 3)
        ids = batch["tokens"]
        features = torch.cat([*first_and_mean(self.encoder, batch), batch["shapes"]], 1)
        headline, significance = self.output(functional.gelu(self.hidden(features))).float().T
        headline = headline + word_term(self.headline_words, ids)
        return torch.stack([headline, significance, word_term(self.story_words, ids)], 1)

    @torch.inference_mode()
    def logits(self, texts: Sequence[str]) -> Floats:
        inputs, logits = self.read(texts), torch.empty(len(texts), 3)
        for rows in similar_length_rows(inputs.lengths.tolist()):
            logits[rows] = self(inputs.take(np.array(rows)))
        return logits.numpy()

    def save(self, path: Path) -> None:
        settings = {"task": "headlines", "encoder": self.encoder.settings()}
        save_model(path, pack(self.state_dict(), LARGE_MATRIX), settings)


@cache
def headline_model(path: Path = SHIPPED_FOLDER / "frontpage" / "headlines.safetensors") -> HeadlineModel:
    tensors, settings = load_model(path)
    model = HeadlineModel(TaskEncoder.from_settings(settings["encoder"]))
    model.load_state_dict(unpack(tensors), assign=True)
    model.encoder.to(serving_dtype())
    return model.eval().requires_grad_(False)


def are_headlines(texts: Sequence[str]) -> list[bool]:
    """Tells headlines from chat, spam, fragments and noise. In another language, all but keyboard mash passes."""
    plain = [plain_item(Item(text)).headline for text in texts]
    accepted = (headline_model().logits(plain)[:, 0] >= LEAST_HEADLINE).tolist()
    return [
        bool(text) and (passes if is_english(text) else not is_gibberish(text))
        for text, passes in zip(plain, accepted, strict=True)
    ]


def corrections(headlines: Sequence[str]) -> Floats:
    """Returns what to add to the logits of a scorer for Hacker News: less for a dud, and more for big news."""
    headline, guess, appeal = headline_model().logits(headlines).T
    significance = np.zeros_like(guess)
    if rows := np.flatnonzero(guess > MAYBE_BIG).tolist():
        reader = load_reader(SHIPPED_FOLDER / "significance.safetensors")
        significance[rows] = reader.read([(headlines[row], "") for row in rows]).significance.numpy()
    doubt = (-PER_DOUBT * headline).clip(0, MOST_DOUBT)
    return appeal + PER_SIGNIFICANCE * (significance - BIG_NEWS_FROM).clip(0) - doubt
