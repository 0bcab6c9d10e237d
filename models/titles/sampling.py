"""Draws titles from the language model, a batch at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from models.nn.vocabulary import END
from models.titles.language_model import POPULAR, TitleLstm
from models.titles.words import MAX_WORDS, MIN_WORDS

OPENINGS_PER_TITLE = 2


@dataclass(frozen=True)
class Topic:
    numbers: list[int]  # What the model reads in its place.
    heralds: list[int]  # It fits wherever any of these could come next.


@dataclass(frozen=True)
class Sampler:
    lstm: TitleLstm
    unsayable: Tensor  # (vocabulary,), true for marks and for words that would read as noise
    temperature: float
    nucleus: float
    chance: np.random.Generator

    def titles(self, count: int) -> list[list[int]]:
        return self._continue([[]] * count)[0]

    def titles_about(self, topic: Topic, count: int) -> list[tuple[list[int], int]]:
        """Titles, each with the place where the topic begins.

        Free titles are drawn first. Every point in them is a possible opening for the topic, and is picked in
        proportion to the model's chance of the topic coming next. The model then finishes the title from there.
        """
        free, fit = self._continue([[]] * (OPENINGS_PER_TITLE * count), topic.heralds)
        fit = fit[:, : MAX_WORDS - len(topic.numbers)] + 1e-30
        picks = self.chance.choice(fit.size, count, p=(fit / fit.sum()).ravel())
        openings = [free[row][:place] for row, place in zip(*np.unravel_index(picks, fit.shape), strict=True)]
        titles = self._continue([opening + topic.numbers for opening in openings])[0]
        return [(title, len(opening)) for title, opening in zip(titles, openings, strict=True)]

    @torch.inference_mode()
    def _continue(
        self, openings: Sequence[list[int]], heralds: Sequence[int] = ()
    ) -> tuple[list[list[int]], np.ndarray]:
        """Finishes each opening. Also gives the chance of a herald at each place, (titles, places)."""
        titles = [list(opening) for opening in openings]
        fit = np.zeros((len(titles), MAX_WORDS + 1))
        rows = list(range(len(titles)))  # Those not yet ended.
        read = torch.full((len(rows), 1), self.lstm.vocabulary.numbers[POPULAR])
        state = None
        for place in range(MAX_WORDS + 1):
            outputs, state = self.lstm(read[:, -1:], state)
            logits = self.lstm.next_word_logits(outputs[:, 0], read)
            if heralds:
                # The geometric mean: a sum would favour "cassava", after which one subject, "leaf", is certain.
                fit[rows, place] = logits.log_softmax(1)[:, heralds].mean(1).exp().numpy()
            logits.masked_fill_(self.unsayable, -torch.inf)
            if place < MIN_WORDS:
                logits[:, END] = -torch.inf
            drawn = draw_from_nucleus((logits / self.temperature).softmax(1), self.nucleus, self.chance)
            for row, number in zip(rows, drawn.tolist(), strict=True):
                if place == len(titles[row]) and number != END:
                    titles[row].append(number)
            going = [at for at, row in enumerate(rows) if place < len(titles[row])]
            if not going:
                break
            rows = [rows[at] for at in going]
            read = torch.cat([read[going], torch.tensor([[titles[row][place]] for row in rows])], dim=1)
            state = [(last[:, going], cells[:, going]) for last, cells in state]
        return titles, fit


def draw_from_nucleus(chances: Tensor, nucleus: float, chance: np.random.Generator) -> Tensor:
    """One token a row, from the likeliest tokens that together hold `nucleus` of the row's probability.

    A draw from the whole row is repeated if it falls outside: the same result as sorting, several times faster.
    """
    totals = chances.cumsum(1)
    drawn = torch.empty(len(chances), dtype=torch.long)
    rows = torch.arange(len(chances))
    while len(rows):
        points = (1 - torch.from_numpy(chance.random((len(rows), 1), np.float32))) * totals[:, -1:]
        tokens = torch.searchsorted(totals, points)
        drawn[rows] = tokens[:, 0]
        outside = (chances * (chances > chances.gather(1, tokens))).sum(1) >= nucleus
        rows, chances, totals = rows[outside], chances[outside], totals[outside]
    return drawn
