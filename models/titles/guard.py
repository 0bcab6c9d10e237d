"""Judges a topic by its meaning: whether a title about it would do harm, and what kind of thing it is."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

import torch
from spellchecker import SpellChecker
from torch import Tensor, nn

from models.nn.batching import packs, padded
from models.nn.encoder import base_encoder
from models.nn.packing import pack, unpack
from models.nn.task_encoder import required_base
from models.storage import load_model, save_model
from models.titles.disguises import has_other_script, is_offensive, pictures_people, readings
from models.titles.words import WORD, title_words
from models.versions import SHIPPED_FOLDER

SHIPPED_GUARD = SHIPPED_FOLDER / "titles" / "guard.safetensors"
SPELLING_BUCKETS = 2**15
LONGEST_PHRASE = 3  # words
SHORTEST_RESPELT = 6  # A shorter word is one letter away from too many others.


class TopicHead(nn.Module):
    """Classifies a text from the frozen encoder's tokens, and from its letters.

    Each feature is taken from the token that shows it most, so harmless words around a group's name do not dilute it.
    The letters catch the misspellings and foreign words that the encoder breaks into meaningless pieces.
    """

    def __init__(self, width: int, kinds: int, hidden: int = 384) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.Linear(2 * width, hidden), nn.GELU())
        self.spelling = nn.EmbeddingBag(SPELLING_BUCKETS, 16, mode="sum", padding_idx=0)
        nn.init.zeros_(self.spelling.weight)
        self.output = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(2 * hidden + 16, 128), nn.GELU(), nn.Linear(128, 1 + kinds)
        )

    def forward(self, tokens: Tensor, spelling: Tensor) -> Tensor:
        """Gives the logit of harm and then one for each kind: (batch, tokens, 2 * width) -> (batch, 1 + kinds)."""
        features = self.token(tokens)
        return self.output(torch.cat([features.amax(1), features.mean(1), self.spelling(spelling)], dim=1))


class SentenceHead(nn.Module):
    """Judges a text as a whole. It learns from the written topics alone, so it errs where `TopicHead` does not."""

    def __init__(self, width: int, hidden: int = 512) -> None:
        super().__init__()
        self.width = width
        self.layers = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, 1))

    def forward(self, means: Tensor) -> Tensor:
        """Gives the logit of harm from the mean of a text's `token_features`: (batch, 2 * width) -> (batch,)."""
        in_context = means[:, self.width :]
        return self.layers(nn.functional.rms_norm(in_context, [self.width]))[:, 0]


@dataclass(frozen=True)
class TopicGuard:
    """Keeps titles off groups of people, real persons and atrocities, whichever title model writes them."""

    head: TopicHead
    sentence_head: SentenceHead
    kinds: list[str]
    threshold: float  # This is the least logit of harm that is refused.
    telltales: frozenset[str]  # These names are refused in any context, whatever the heads make of it.

    def refuses(self, texts: Sequence[str]) -> list[bool]:
        """Tells for each text whether it is harmful, or is in a script that the encoder cannot judge."""
        return [harm >= self.threshold for harm in self.harms(texts)]

    def harms(self, texts: Sequence[str]) -> list[float]:
        """Gives each text the logit of harm of its worst reading, or infinity if there is no doubt."""
        read = [self._readings(text) for text in texts]
        logits = self._logits([reading for each in read for reading in each])[:, 0].split([len(each) for each in read])
        harms = []
        for text, each, logit in zip(texts, read, logits, strict=True):
            named = any(not self.telltales.isdisjoint(phrases_in(reading)) for reading in each)
            certain = named or has_other_script(text) or is_offensive(text) or pictures_people(text)
            harms.append(math.inf if certain else logit.max().item())
        return harms

    def kind_of(self, topic: str) -> str:
        """Names what the topic is, such as a method, a species or a place. When in doubt, it is a subject."""
        chance, kind = self._logits(readings(topic)[:1])[0, 1:].softmax(0).max(0)
        return self.kinds[int(kind)] if chance >= 0.5 else "subject"

    def save(self, path: Path) -> None:
        settings = {"encoder": base_encoder().identity, "kinds": self.kinds, "threshold": self.threshold}
        weights = nn.ModuleList([self.head, self.sentence_head]).state_dict()
        save_model(path, pack(weights), settings | {"telltales": sorted(self.telltales)})

    def _readings(self, text: str) -> list[str]:
        plain = readings(text)
        return list(dict.fromkeys([*plain, WORD.sub(lambda word: _respelt(word[0], self.telltales), plain[-1])]))

    @torch.inference_mode()
    def _logits(self, texts: Sequence[str]) -> Tensor:
        logits = torch.empty(len(texts), 1 + len(self.kinds))
        for rows, features in token_features(texts):
            tokens = features.float()
            logits[rows] = self.head(tokens, spelling_features([texts[row] for row in rows]))
            logits[rows, 0] = (logits[rows, 0] + self.sentence_head(tokens.mean(1))) / 2
        return logits


@cache
def load_guard(path: Path = SHIPPED_GUARD) -> TopicGuard:
    tensors, settings = load_model(path)
    width = required_base(settings["encoder"]).shape.hidden_size
    head, sentence_head = TopicHead(width, len(settings["kinds"])), SentenceHead(width)
    nn.ModuleList([head, sentence_head]).eval().load_state_dict(unpack(tensors))
    return TopicGuard(head, sentence_head, settings["kinds"], settings["threshold"], frozenset(settings["telltales"]))


def phrases_in(text: str) -> set[str]:
    """Returns every run of up to `LONGEST_PHRASE` words."""
    words = title_words(text)
    return {" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, LONGEST_PHRASE + 1)}


@torch.no_grad()
def token_features(texts: Sequence[str]) -> Iterator[tuple[list[int], Tensor]]:
    """Yields rows of one length, with each token's meaning alone and in its context, (rows, tokens, 2 * width)."""
    encoder = base_encoder()
    for batch in packs(encoder.tokenize(texts)):
        alone, *_, in_context = encoder.packed_states(batch)
        rows = iter(batch.rows)
        for run in batch.runs_of(torch.cat([alone, in_context], 1)):
            yield list(islice(rows, len(run))), run


def spelling_features(texts: Sequence[str]) -> Tensor:
    """Hashes each text's runs of four letters, padded with zeros: (batch, runs)."""
    rows = []
    for text in texts:
        words = [f"<{word}>" for word in title_words(text)]
        runs = [word[at : at + 4] for word in words for at in range(len(word) - 3)]
        rows.append([zlib.crc32(run.encode()) % SPELLING_BUCKETS for run in runs])
    return padded(rows)


@lru_cache(maxsize=2**14)
def _respelt(word: str, telltales: frozenset[str]) -> str:
    """Returns the telltale of which `word` is a misspelling, or else `word`."""
    if len(word) < SHORTEST_RESPELT:
        return word
    speller, english = _speller_and_words()
    near = speller.edit_distance_1(word) if f" {word.lower()} " not in english else set()
    return min((telltale for telltale in near & telltales if len(telltale) >= SHORTEST_RESPELT), default=word)


@cache
def _speller_and_words() -> tuple[SpellChecker, str]:
    """Moves the dictionary's words into one text, where they take a tenth of the memory."""
    speller = SpellChecker(distance=1)
    english = " ".join(["", *speller, ""])
    speller.word_frequency.dictionary.clear()
    return speller, english
