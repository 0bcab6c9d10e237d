"""Serves a sentiment model."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import torch
from torch import Tensor

from models.errors import UserError
from models.language import is_english
from models.nn.encoder import serving_dtype
from models.sentiment.head import Head
from models.sentiment.labels import LABELS, UNSURE
from models.sentiment.networks import SentimentNetwork, load_network
from models.sentiment.reading import plain
from models.versions import SHIPPED_FOLDER

SHIPPED = SHIPPED_FOLDER / "sentiment.safetensors"
Pair = tuple[str, str]  # A text, and the company to judge it for, or "".
# Whoever takes the highest score of a text that was not judged should find neutral, not the first of four zeros.
NO_SENTIMENT = dict.fromkeys(LABELS, 0.0) | {"neutral": 0.01}


@dataclass(frozen=True)
class Judgement:
    label: str
    scores: dict[str, float]
    readable: bool = True  # False for another language, or no words at all: such a text is not judged.

    def leans(self, label: str) -> bool:
        """Says whether that label has the highest score, however low."""
        return self.scores[label] == max(self.scores.values())


class SentimentModel:
    def __init__(self, network: SentimentNetwork, identity: str, is_shipped: bool = False) -> None:
        self.network = network.eval()
        self.identity = identity
        self.is_shipped = is_shipped
        self.judge_name = lru_cache(maxsize=1024)(lambda name: self.judge([(name, name)])[0])  # The same ones recur.

    @cached_property
    def parser(self) -> "SentimentModel":
        """Returns the model that tells whom a typed text is about. Only the shipped one was taught that."""
        if not self.is_shipped:
            with suppress(UserError):  # The shipped model cannot run on another encoder.
                return load_sentiment_model(SHIPPED)
        return self

    def judge(self, pairs: Sequence[Pair], head: Head | None = None) -> list[Judgement]:
        """A head that was fitted on another model is ignored."""
        logits, features = self.read(pairs)
        if head and head.model == self.identity:
            logits = logits + head.shifts(pairs, features)
        return [
            Judgement(self.label_of(scores), dict(zip(LABELS, scores, strict=True)))
            if is_readable(text)
            else Judgement(UNSURE, dict(NO_SENTIMENT), readable=False)
            for (text, _), scores in zip(pairs, logits.sigmoid().tolist(), strict=True)
        ]

    @torch.no_grad()
    def read(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        """Returns logits, (pairs, 4), and the features that they come from, (pairs, width)."""
        outputs = self.network.outputs
        features = self.network.serve(self.network.tokenize(pairs))
        return torch.addmm(outputs.bias.float(), features, outputs.weight.float().T), features

    def label_of(self, scores: Sequence[float]) -> str:
        best = max(scores)
        return LABELS[scores.index(best)] if best >= self.network.threshold else UNSURE


def is_readable(text: str) -> bool:
    return any(map(str.isalpha, plain(text))) and is_english(text)


def load_sentiment_model(path: Path) -> SentimentModel:
    network = load_network(path, serving_dtype(), serving=True).requires_grad_(False)
    outputs = network.outputs.weight.float().numpy()  # Every training moves them.
    return SentimentModel(network, hashlib.sha256(outputs.data).hexdigest()[:16], path == SHIPPED)
