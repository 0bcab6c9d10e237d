"""Describes pairs of stories by what their meanings, terms, names and figures have in common."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.events.neighbours import Floats, Rows, nearest
from models.events.terms import COMMON, NAME, Lexicon
from models.reader.labels import BEATS, KINDS

PRIOR_STORIES = 200  # The lexicon counts as this many stories beside those at hand.
NEAR_FROM, NEAR_FULL = 0.4, 0.6  # cosines between which a neighbour comes to count as the same running story
NEAR_PRIOR = 4  # stories
RIVALS = 5
SAME_HOURS = 3  # Undated stories all get the time of their poll, so a shorter gap must prove nothing.
FULL_POOL = 1500  # stories. Being each other's nearest says less among fewer.
_PAIRS_IN_CACHE = 512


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
        shares, capitals = np.fromiter(chain.from_iterable(map(lexicon.usage, columns)), np.float32).reshape(-1, 2).T
        figures = np.array([term[0].isdigit() for term in columns], bool)
        names = (capitals > NAME) & ~figures
        rarity = -np.log(shares)
        # A name that is all over this day's news says little about which of its events a story tells.
        local = -np.log((self._anywhere.sum(0) + PRIOR_STORIES * shares) / (len(reports) + PRIOR_STORIES))
        weights = [rarity**2, local**2, rarity**2 * ~(names | figures), rarity * names, rarity * figures]
        self._weights = np.stack(weights, 1).astype(np.float32)  # (terms, 5)
        self._in_text = self._anywhere @ self._weights + 1e-3  # (stories, 5)
        self._in_headline = self._headlines @ self._weights + 1e-3
        # Two stories on one company are close in meaning whatever happened to it, so these leave the names out.
        deeds = lexicon.meanings_of(columns) * (rarity * (shares < COMMON) * (capitals <= NAME))[:, None]
        self._deeds = [_unit(terms @ deeds) for terms in (self._headlines, self._anywhere)]
        self._describe_surroundings(rarity)

    def _describe_surroundings(self, rarity: Floats) -> None:
        """In a saga, every story is like every other. Its turns show in what is left once that is taken away."""
        self.neighbours = rows, cosines = nearest(self.vectors, self.hours)
        count, each = rows.shape
        nearness = ((cosines - NEAR_FROM) / (NEAR_FULL - NEAR_FROM)).clip(0, 1)
        near = csr_array((nearness.flatten(), rows.flatten(), np.arange(count + 1) * each), shape=(count, count))
        near.eliminate_zeros()
        crowd = nearness.sum(1, keepdims=True)
        self._own_meaning = _unit(self.vectors - near @ self.vectors / (crowd + NEAR_PRIOR))
        shared = (self._anywhere * (near @ self._anywhere) + self._anywhere) * (1 / (crowd + NEAR_PRIOR - 1))
        own_terms = csr_array((self._anywhere - shared) * rarity)
        self._own_terms = csr_array(own_terms * (1 / np.sqrt((own_terms * own_terms).sum(1)[:, None] + 1e-6)))
        earlier = (nearness * (self.hours[rows] < self.hours[:, None] - SAME_HOURS)).sum(1)
        self._crowding = np.log1p(np.column_stack([crowd, earlier]))
        self._rivals = np.column_stack([cosines[:, 0], cosines[:, :RIVALS].clip(0).sum(1) / RIVALS])

    def of(self, a: Rows, b: Rows) -> Floats:
        """Returns (pairs, features), which are the same whichever story of a pair comes first."""
        text_a, text_b, head_a, head_b = self._anywhere[a], self._anywhere[b], self._headlines[a], self._headlines[b]
        in_texts, in_heads = (text_a * text_b) @ self._weights, (head_a * head_b) @ self._weights
        a_told, b_told = (head_a * text_b) @ self._weights, (head_b * text_a) @ self._weights
        a_untold, b_untold = (self._in_headline[a] - a_told).clip(0), (self._in_headline[b] - b_told).clip(0)
        words, specifics = slice(0, 3), slice(3, 5)
        hours = np.abs(self.hours[a] - self.hours[b]).clip(SAME_HOURS)
        kinds, beats = self._profiles[:, : len(KINDS)], self._profiles[:, -len(BEATS) :]
        cosines = _products(self.vectors, a, b)[:, None]
        columns = [
            cosines,
            *(_products(vectors, a, b) for vectors in (self._own_meaning, *self._deeds)),
            (self._own_terms[a] * self._own_terms[b]).sum(1),
            *_both(self._crowding[a], self._crowding[b]),
            *_both(self._rivals[a] - cosines, self._rivals[b] - cosines),
            (in_texts / np.sqrt(self._in_text[a] * self._in_text[b]))[:, words],
            (in_heads / np.sqrt(self._in_headline[a] * self._in_headline[b]))[:, words],
            *_both((a_told / self._in_headline[a])[:, words], (b_told / self._in_headline[b])[:, words]),
            np.log1p(in_texts[:, words] / 50),
            np.log1p(in_texts[:, specifics]),
            np.log1p(in_heads[:, specifics]),
            *_both(np.log1p(a_untold[:, specifics]), np.log1p(b_untold[:, specifics])),
            *_both(np.log1p(self._in_text[a, 0] / 50), np.log1p(self._in_text[b, 0] / 50)),
            np.log(hours),
            np.full(len(a), np.log(min(len(self.vectors), FULL_POOL))),
            np.minimum(hours / 24, 2.0),
            self._publishers[a] == self._publishers[b],
            *_both(self._significance[a], self._significance[b]),
            *_both(kinds[a], kinds[b]),
            beats[a] + beats[b],
        ]
        return np.column_stack(columns).astype(np.float32)


def _products(vectors: Floats, a: Rows, b: Rows) -> Floats:
    """Multiplies pairs of rows, a few at a time, so that their copies stay in the processor's cache."""
    parts = (slice(start, start + _PAIRS_IN_CACHE) for start in range(0, len(a) or 1, _PAIRS_IN_CACHE))
    return np.concatenate([np.einsum("ij,ij->i", vectors[a[some]], vectors[b[some]]) for some in parts])


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)


def _both(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    return np.minimum(one, other), np.maximum(one, other)


def _matrix(rows: Sequence[Collection[str]], columns: dict[str, int]) -> csr_array:
    indices = np.fromiter(map(columns.__getitem__, chain.from_iterable(rows)), np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    matrix = csr_array((np.ones(len(indices), np.float32), indices, starts), shape=(len(rows), len(columns)))
    matrix.sort_indices()
    return matrix
