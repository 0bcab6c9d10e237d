"""Chooses, by a topic's meaning, the words that stand in for it and the words that may frame it."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from models.nn.encoder import base_encoder
from models.nn.vocabulary import END, Vocabulary
from models.titles.guard import load_guard

FEWEST_STAND_INS, MOST_STAND_INS = 5, 12
FEWEST_FRAME_WORDS = 20


def choose_frame(topic: str, vocabulary: Vocabulary, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the numbers of the stand-ins, and for each word whether it may be written around them."""
    frames = _frames()
    kind = frames["kinds"][load_guard().kind_of(topic)]
    seen = np.flatnonzero(counts)
    stand_ins = np.intersect1d(vocabulary.number(kind["stand_ins"].split()), seen)
    words = np.intersect1d(vocabulary.number([*frames["shared"].split(), *kind["words"].split()]), seen)
    if len(stand_ins) < FEWEST_STAND_INS or len(words) < FEWEST_FRAME_WORDS:
        # The model learned from titles of another genre, whose rarer words are their subjects.
        stand_ins, words = seen[len(seen) // 2 :][:100], seen
    closeness = similarities(topic, [vocabulary.tokens[number] for number in stand_ins])
    nearest = stand_ins[np.argsort(-closeness)[:MOST_STAND_INS]]
    return nearest, np.isin(np.arange(len(vocabulary)), [END, *words])


def similarities(topic: str, texts: Sequence[str]) -> np.ndarray:
    vectors = base_encoder().embed([topic, *texts])
    return (vectors[1:] @ vectors[0]).numpy()


@cache
def _frames() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("frames.toml").read_text(encoding="utf-8"))
