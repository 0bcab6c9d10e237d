"""Describes pairs of stories by what their meanings, terms, names and figures have in common."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.events.terms import NAME, Lexicon
from models.reader.labels import BEATS, KINDS

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

PRIOR_STORIES = 200  # The lexicon counts as this many stories beside those at hand.


class Report(NamedTuple):
    """Holds a story as far as grouping reads it."""

    headline: str
    summary: str
    vector: Floats
    hours: float  # since any fixed moment
    publisher: str
    significance: float
    profile: tuple[float, ...]


class PairFeatures:
    def __init__(self, lexicon: Lexicon, reports: Sequence[Report]) -> None:
        self.vectors = np.array([report.vector for report in reports], np.float32)
        self.hours = np.array([report.hours for report in reports])
        self.terms = [lexicon.terms(report.headline, report.summary) for report in reports]
        self._publishers = np.unique(
            [report.publisher or f" {n}" for n, report in enumerate(reports)], return_inverse=True
        )[1]
        self._profiles = np.array([report.profile for report in reports], np.float32)
        self._significance = np.array([report.significance for report in reports], np.float32)

        columns = {term: n for n, term in enumerate(sorted(set().union(*(terms.anywhere for terms in self.terms))))}
        self._anywhere = _matrix([terms.anywhere for terms in self.terms], columns)
        self._headlines = _matrix([terms.in_headline for terms in self.terms], columns)
        shares, capitals = np.array([lexicon.usage(term) for term in columns], np.float32).reshape(-1, 2).T
        figures = np.array([term[0].isdigit() for term in columns], bool)
        names = (capitals > NAME) & ~figures
        rarity = -np.log(shares)
        # A name that is all over this day's news says little about which of its events a story tells.
        local = -np.log((self._anywhere.sum(0) + PRIOR_STORIES * shares) / (len(reports) + PRIOR_STORIES))
        weights = [rarity**2, local**2, rarity**2 * ~(names | figures), rarity * names, rarity * figures]
        self._weights = np.stack(weights, 1).astype(np.float32)  # (terms, 5)
        self._in_text = self._anywhere @ self._weights + 1e-3  # (stories, 5)
        self._in_headline = self._headlines @ self._weights + 1e-3

    def of(self, a: Rows, b: Rows) -> Floats:
        """Returns (pairs, features), which are the same whichever story of a pair comes first."""
        text_a, text_b, head_a, head_b = self._anywhere[a], self._anywhere[b], self._headlines[a], self._headlines[b]
        in_texts, in_heads = (text_a * text_b) @ self._weights, (head_a * head_b) @ self._weights
        a_told, b_told = (head_a * text_b) @ self._weights, (head_b * text_a) @ self._weights
        a_untold, b_untold = (self._in_headline[a] - a_told).clip(0), (self._in_headline[b] - b_told).clip(0)
        words, specifics = slice(0, 3), slice(3, 5)
        hours = np.abs(self.hours[a] - self.hours[b])
        kinds, beats = self._profiles[:, : len(KINDS)], self._profiles[:, -len(BEATS) :]
        columns = [
            np.einsum("ij,ij->i", self.vectors[a], self.vectors[b]),
            (in_texts / np.sqrt(self._in_text[a] * self._in_text[b]))[:, words],
            (in_heads / np.sqrt(self._in_headline[a] * self._in_headline[b]))[:, words],
            *_both((a_told / self._in_headline[a])[:, words], (b_told / self._in_headline[b])[:, words]),
            np.log1p(in_texts[:, words] / 50),
            np.log1p(in_texts[:, specifics]),
            np.log1p(in_heads[:, specifics]),
            *_both(np.log1p(a_untold[:, specifics]), np.log1p(b_untold[:, specifics])),
            *_both(np.log1p(self._in_text[a, 0] / 50), np.log1p(self._in_text[b, 0] / 50)),
            np.log1p(hours),
            np.minimum(hours / 24, 2.0),
            self._publishers[a] == self._publishers[b],
            *_both(self._significance[a], self._significance[b]),
            *_both(kinds[a], kinds[b]),
            beats[a] + beats[b],
        ]
        return np.column_stack(columns).astype(np.float32)


def _both(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    return np.minimum(one, other), np.maximum(one, other)


def _matrix(rows: Sequence[Collection[str]], columns: dict[str, int]) -> csr_array:
    indices = np.array([columns[term] for row in rows for term in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    matrix = csr_array((np.ones(len(indices), np.float32), indices, starts), shape=(len(rows), len(columns)))
    matrix.sort_indices()
    return matrix
