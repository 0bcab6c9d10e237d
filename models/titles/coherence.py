"""Remembers which titles and which pairs of words the training data had, without holding any title."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import ArrayLike

from models.nn.vocabulary import END

_BASE = 2**15  # No vocabulary is larger, so two word numbers fit in one int32.


@dataclass(frozen=True)
class WordPairs:
    """Tells which words have been neighbours, and which have shared a title.

    An LSTM joins the start of one kind of title to the end of another, and these pairs show where it did.
    """

    keys: np.ndarray  # They are sorted. Those of words that share a title are negative.

    @classmethod
    def count(cls, titles: Iterable[Sequence[int]]) -> "WordPairs":
        keys: set[int] = set()
        for title in titles:
            keys.update(first * _BASE + second for first, second in pairwise([END, *title, END]))
            keys.update(-(first * _BASE + second) for first, second in combinations(sorted(title), 2))
        return cls(np.array(sorted(keys), np.int32))

    def adjacent(self, first: ArrayLike, second: ArrayLike) -> np.ndarray:
        return _among(np.multiply(first, _BASE) + second, self.keys)

    def together(self, first: ArrayLike, second: ArrayLike) -> np.ndarray:
        return _among(-(np.minimum(first, second) * _BASE + np.maximum(first, second)), self.keys)

    def coherence(self, titles: np.ndarray) -> float:
        """Gives the share of a title's pairs that are known, from 0 to 2.

        `titles` is (versions, words): the same title with each stand-in for its topic. A pair with the topic counts
        as known once a third of the stand-ins have it, so that one stand-in's own story is not enough.
        """
        marked = np.pad(titles, ((0, 0), (1, 1)), constant_values=END)
        first, second = np.triu_indices(titles.shape[1], 1)
        known = self.adjacent(marked[:, :-1], marked[:, 1:]), self.together(titles[:, first], titles[:, second])
        return sum(float(np.minimum(3 * pairs.mean(0), 1).mean()) for pairs in known)


def fingerprints(titles: Iterable[Sequence[str]]) -> np.ndarray:
    """Hashes the titles for `is_among`. A clash costs one new title in tens of thousands, and misses no old one."""
    return np.unique(np.array([_fingerprint(words) for words in titles], np.int32))


def is_among(words: Sequence[str], known: np.ndarray) -> bool:
    return bool(_among(np.array(_fingerprint(words)), known))


def _fingerprint(words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(words).encode()) - 2**31


def _among(keys: np.ndarray, known: np.ndarray) -> np.ndarray:
    keys = keys.astype(known.dtype)  # With another type, numpy would copy all of `known`.
    return known.searchsorted(keys, "right") > known.searchsorted(keys)
