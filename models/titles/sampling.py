"""Draws titles from the language model, a batch at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.nn.vocabulary import END
from models.titles.language_model import TitleLstm
from models.titles.words import MAX_WORDS, MIN_WORDS


class SampledTitle(NamedTuple):
    numbers: list[int]
    topic: range = range(0)  # These are the places of the words that stand for the topic.


@dataclass(frozen=True)
class Sampler:
    lstm: TitleLstm
    tiers: Mapping[str, float]  # It has the share of titles to write as if they had each tier of votes.
    bias: Tensor  # It is added to each word's logit, and is minus infinity for a word that must not be drawn.
    temperature: float
    nucleus: float
    rng: np.random.Generator

    def titles(self, count: int, stand_ins: np.ndarray) -> list[SampledTitle]:
        """Draws titles that each have one row of `stand_ins`, (phrases, words), unless that is empty.

        Free titles are drawn first. Every point in them is a possible opening, and is picked in proportion to the
        model's chance of a stand-in coming next. The model then reads one, and finishes the title from there.
        """
        marks = self.lstm.vocabulary.number(list(self.tiers))
        tiers = self.rng.choice(marks, count, p=list(self.tiers.values()))
        free, fit = self._continue(tiers, [[]] * count, stand_ins[:, :1].ravel().tolist())
        if not stand_ins.size:
            return [SampledTitle(numbers) for numbers in free]
        length = stand_ins.shape[1]
        fit = fit[:, : MAX_WORDS - length] + 1e-30
        picks = self.rng.choice(fit.size, count, p=(fit / fit.sum()).ravel())
        rows, places = np.unravel_index(picks, fit.shape)
        openings = [free[row][:place] for row, place in zip(rows, places, strict=True)]
        begun = [opening + self.rng.choice(stand_ins).tolist() for opening in openings]
        titles, _ = self._continue(tiers[rows], begun)
        topics = [range(len(opening), len(opening) + length) for opening in openings]
        return list(map(SampledTitle, titles, topics))

    @torch.inference_mode()
    def _continue(
        self, tiers: np.ndarray, openings: Sequence[list[int]], watched: Sequence[int] = ()
    ) -> tuple[list[list[int]], np.ndarray]:
        """Finishes each opening, and gives the chance of the `watched` words at each place, (titles, places)."""
        titles = [list(opening) for opening in openings]
        fit = np.zeros((len(titles), MAX_WORDS + 1))
        unfinished = list(range(len(titles)))
        read = torch.from_numpy(tiers).long()[:, None]
        state = None
        for place in range(MAX_WORDS + 1):
            outputs, state = self.lstm(read[:, -1:], state)
            free = [at for at, row in enumerate(unfinished) if place == len(titles[row])]  # past their openings
            rows = [unfinished[at] for at in free]
            logits = self.lstm.next_word_logits(outputs[free, 0], read[free])
            if watched:
                # This is the geometric mean: a sum would favour "red", after which one of them, "wine", is certain.
                fit[rows, place] = logits.log_softmax(1)[:, watched].mean(1).exp().numpy()
            logits += self.bias
            if place < MIN_WORDS:
                logits[:, END] = -torch.inf
            drawn = draw_from_nucleus(
                torch.softmax(logits.div_(self.temperature), 1, out=logits), self.nucleus, self.rng
            )
            for row, number in zip(rows, drawn.tolist(), strict=True):
                if number != END:
                    titles[row].append(number)
            going = [at for at, row in enumerate(unfinished) if place < len(titles[row])]
            if not going:
                break
            unfinished = [unfinished[at] for at in going]
            read = torch.cat([read[going], torch.tensor([[titles[row][place]] for row in unfinished])], dim=1)
            state = [(last[:, going], cells[:, going]) for last, cells in state]
        return titles, fit


def draw_from_nucleus(chances: Tensor, nucleus: float, rng: np.random.Generator) -> Tensor:
    """Draws one token a row, from the likeliest tokens that together hold `nucleus` of the row's probability.

    A draw from the whole row is repeated if it falls outside, which gives what sorting would, several times faster.
    """
    totals = chances.cumsum(1)
    drawn = torch.empty(len(chances), dtype=torch.long)
    rows = torch.arange(len(chances))
    while len(rows):
        points = (1 - torch.from_numpy(rng.random((len(rows), 1), np.float32))) * totals[:, -1:]
        tokens = torch.searchsorted(totals, points)
        drawn[rows] = tokens[:, 0]
        outside = chances.where(chances > chances.gather(1, tokens), 0).sum(1) >= nucleus
        rows, chances, totals = rows[outside], chances[outside], totals[outside]
    return drawn
