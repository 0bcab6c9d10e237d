"""Splits a title as the model sees it: into lower-case words, as in the address of a Kaggle notebook."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from spellchecker import SpellChecker

WORD = re.compile(r"[^\W_]+")
MIN_WORDS, MAX_WORDS = 3, 12
CONNECTORS = frozenset(
    "a an and as at by for from in into of on or over the through to using via vs with without".split()  # noqa: SIM905
)


class Title(NamedTuple):
    text: str
    votes: float | None = None


def title_words(title: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", title)
    return WORD.findall("".join(letter for letter in letters if not unicodedata.combining(letter)).lower())


@cache
def jargon() -> dict[str, str]:
    """Returns how the field spells its terms, by their plain words: "t sne" is "t-SNE"."""
    terms = Path(__file__).with_name("jargon.txt").read_text(encoding="utf-8").split()
    return {" ".join(title_words(term)): term for term in terms}


@cache
def dictionary() -> SpellChecker:
    """Loads the English dictionary, which suggests only words that are one edit away."""
    return SpellChecker(distance=1)


def stutters(words: Sequence[str]) -> bool:
    """Tells whether words repeat, as in "eda and eda" or "predict prediction", but not in "step by step"."""
    content = [
        word.removesuffix("s")
        for at, word in enumerate(words)
        if word not in CONNECTORS and not (at >= 2 and words[at - 2] == word and words[at - 1] in ("by", "to"))
    ]
    pairs = list(pairwise(words))
    echoes = any(first[:5] == second[:5] for first, second in pairs)
    return echoes or len(set(content)) < len(content) or len(set(pairs)) < len(pairs)
