"""Runs the base encoder over an archive, once for a whole grid search."""

import math
import time
from collections.abc import Sequence

import torch
from torch import Tensor

from models.frontpage.items import Example
from models.nn.encoder import Encoder, base_encoder, serving_dtype
from models.training.loop import training_device
from models.training.progress import notes, progress

HEADLINES_AT_ONCE = 2048


class HeadlineVectors:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._known: dict[str, Tensor] = {}

    def of(self, rows: Sequence[Example]) -> Tensor:
        self._embed(rows)
        return torch.stack([self._known[row.item.headline] for row in rows])

    def latest_within(self, rows: Sequence[Example], seconds: float) -> list[Example]:
        """Embeds from the last row backwards until the time is up, and returns the rows that it reached."""
        self._embed(rows[::-1], seconds)
        missed = [place for place, row in enumerate(rows) if row.item.headline not in self._known]
        return list(rows[missed[-1] + 1 :] if missed else rows)

    def _embed(self, rows: Sequence[Example], seconds: float = math.inf) -> None:
        missing = list(dict.fromkeys(row.item.headline for row in rows if row.item.headline not in self._known))
        if not missing:
            return
        encoder, deadline = base_encoder(), time.monotonic() + seconds
        if training_device().type != "cpu":  # The shared one stays where it is.
            encoder = Encoder(encoder.folder, serving_dtype()).to(training_device())
        with progress(f"Reading {len(missing):,} headlines", notes(self._quiet)) as show:
            for start in range(0, len(missing), HEADLINES_AT_ONCE):
                show(start / len(missing))
                headlines = missing[start : start + HEADLINES_AT_ONCE]
                self._known.update(zip(headlines, encoder.embed(headlines).half(), strict=True))
                if time.monotonic() > deadline:
                    break
