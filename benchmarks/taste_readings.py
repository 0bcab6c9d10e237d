"""Reads a benchmark's stories once, so that hundreds of rankings can go through the product's own code."""

import hashlib
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.domain.story import Reading
from core.inference.serving import Models
from models.frontpage.items import Item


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
        if self._cache is None or len(keys) < self.SMALLEST_KEPT:
            return super().read(items, summaries)
        reader = self.reader_identity()
        file = self._cache / f"taste-{hashlib.sha256(repr([reader, keys]).encode()).hexdigest()[:16]}.npz"
        if not file.exists():
            readings = super().read(items, summaries)
            rows = [(each.vector, each.english, each.chance, each.significance, each.profile) for each in readings]
            file.parent.mkdir(parents=True, exist_ok=True)
            np.savez(file, *zip(*rows, strict=True))
        vectors, *others = np.load(file).values()
        columns = zip(vectors, *(column.tolist() for column in others), strict=True)
        return [
            Reading(reader, vector, english, chance, significance, tuple(profile))
            for vector, english, chance, significance, profile in columns
        ]
