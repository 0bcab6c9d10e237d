"""Recognises the training titles without holding them."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np


def fingerprints(titles: Iterable[Sequence[str]]) -> np.ndarray:
    """Sorted, for `is_among`. At 32 bits, a clash costs one new title in tens of thousands and misses no old one."""
    return np.unique(np.array([_fingerprint(words) for words in titles], np.int32))


def is_among(words: Sequence[str], known: np.ndarray) -> bool:
    fingerprint = np.int32(_fingerprint(words))
    place = known.searchsorted(fingerprint)
    return bool(place < len(known) and known[place] == fingerprint)


def _fingerprint(words: Sequence[str]) -> int:
    return zlib.crc32(" ".join(words).encode()) - 2**31
