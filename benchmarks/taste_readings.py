"""Reads a benchmark's stories once, so that hundreds of rankings can go through the product's own code."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from core.domain.story import Reading
from core.inference.serving import Models
from models.frontpage.items import Item


def kept(cache: Path | None, key: object, make: Callable[[], Iterable[ArrayLike]]) -> list[NDArray[Any]]:
    """Returns the arrays that `make` gives. With a folder, they are made once for each key."""
    if cache is None:
        return [np.array(each) for each in make()]
    file = cache / f"taste-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.npz"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(file, *make())
    return list(np.load(file).values())


class CachedModels(Models):
    """Serves the shipped models, and remembers each reading. With a folder, large batches are kept between runs."""

    SMALLEST_KEPT = 1000

    def __init__(self, cache: Path | None = None) -> None:
        self._empty_home = tempfile.TemporaryDirectory()
        super().__init__(Path(self._empty_home.name))
        self._cache = cache
        self._readings: dict[tuple[Item, str], Reading] = {}

    def read(self, items: Sequence[Item], summaries: Sequence[str], for_hacker_news: bool = False) -> list[Reading]:
        assert not for_hacker_news, "The cache holds no front-page chances."
        keys = list(zip(items, summaries, strict=True))
        if unread := [key for key in dict.fromkeys(keys) if key not in self._readings]:
            self._readings.update(zip(unread, self._read_batch(unread), strict=True))
        return [self._readings[key] for key in keys]

    def _read_batch(self, keys: Sequence[tuple[Item, str]]) -> list[Reading]:
        items, summaries = zip(*keys, strict=True)
        if len(keys) < self.SMALLEST_KEPT:
            return super().read(items, summaries)
        reader = self.reader_identity()

        def read() -> Iterable[ArrayLike]:
            readings = Models.read(self, items, summaries)
            rows = [(each.vector, each.english, each.chance, each.significance, each.profile) for each in readings]
            return zip(*rows, strict=True)

        vectors, *others = kept(self._cache, [reader, keys], read)
        columns = zip(vectors, *(column.tolist() for column in others), strict=True)
        return [
            Reading(reader, vector, english, chance, significance, tuple(profile))
            for vector, english, chance, significance, profile in columns
        ]
