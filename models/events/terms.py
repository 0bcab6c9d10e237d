"""Turns a story's text into terms, by a lexicon that was counted from news."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.events.figures import DIGITS, UNITS, Figure, read_figure

LONGEST_TEXT = 400  # characters of a headline, and of a summary
COMMON = 0.025  # A term that this share of all stories has says nothing of any one of them.
NAME = 0.6  # A term that has a capital in mid-sentence this often is a name.

_TOKEN = re.compile(rf"(?:\b[vV])?({DIGITS})(?: ?({UNITS})|([^\W\d_]+))?|([^\W\d_]+(?:\+\+?|#)?)")
_DOTTED_INITIALS = re.compile(r"\b(?:[A-Z]\.){2,}")
_NEGATED = re.compile(r"(?i)\b(?:wo|ca)n['’]t\b|n['’]t\b")
_SIGNED = re.compile(r"(?<= )[-−+](?=[\d.]+%)")
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SPELLED = re.compile(rf"(?ai)\b(?:{'|'.join(_COUNTS)})(?= [mb]illion)")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Usage(NamedTuple):
    share: float  # of the stories that have the term
    capital: float  # how often it has a capital in mid-sentence


UNKNOWN = Usage(3e-5, 0.7)  # Most words that a month of news lacks are names.


class Token(NamedTuple):
    word: str  # as written; empty for a figure
    term: str
    figure: Figure | None = None


@dataclass(frozen=True, slots=True)
class Terms:
    headline: tuple[Token, ...]
    in_headline: frozenset[str]
    anywhere: frozenset[str]
    figures: tuple[Figure, ...]  # of the headline and the summary


class Lexicon:
    def __init__(
        self,
        stems: Mapping[str, str],
        usages: Mapping[str, Sequence[float]],
        answers: Mapping[str, Sequence[str]],
        meanings: NDArray[np.float32],
    ) -> None:
        """`answers` has the outcomes that a term states, as `question:answer`, and `meanings` a row for each usage."""
        self.meanings = meanings
        self._rows = {term: row for row, term in enumerate(usages)}
        self.stems, self.answers = stems, answers
        self.usages = {term: Usage(*usage) for term, usage in usages.items()}
        self.terms = lru_cache(maxsize=8192)(self._terms)
        self._word = lru_cache(maxsize=32768)(self._read_word)

    def usage(self, term: str) -> Usage:
        return self.usages.get(term, UNKNOWN)

    def meanings_of(self, terms: Iterable[str]) -> NDArray[np.float32]:
        """Returns (terms, width), with zeros for a term that it does not know."""
        rows = np.array([self._rows.get(term, -1) for term in terms], np.intp)
        return self.meanings[rows] * (rows >= 0)[:, None]

    def tokens(self, text: str) -> Iterator[Token]:
        for digits, unit, suffix, word in _TOKEN.findall(_plain(text[:LONGEST_TEXT])):
            if word:
                yield self._word(word)
            else:
                figure = read_figure(digits, unit or suffix)
                yield Token("", figure.term, figure)

    def _read_word(self, word: str) -> Token:
        term = self.stems.get(word.lower(), word.lower())
        if term not in self.usages and len(term) > 4:
            term = term.removesuffix("s")
        return Token("", term, Figure(term)) if term.isdigit() else Token(word, term)

    def _terms(self, headline: str, summary: str) -> Terms:
        head = tuple(self.tokens(headline))
        rest = tuple(self.tokens(summary)) if summary else ()
        in_headline = frozenset([token.term for token in head])
        return Terms(
            head,
            in_headline,
            in_headline.union([token.term for token in rest]) if rest else in_headline,
            tuple([token.figure for token in head + rest if token.figure]),
        )


def _plain(text: str) -> str:
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    if "." in text:
        text = _DOTTED_INITIALS.sub(lambda found: found[0].replace(".", ""), text)
    if "%" in text:
        text = _SIGNED.sub(lambda sign: "up " if sign[0] == "+" else "down ", text)
    if "illion" in text:
        text = _SPELLED.sub(lambda count: str(_COUNTS.index(count[0].casefold()) + 1), text)
    return _NEGATED.sub(" not", text) if "'" in text or "’" in text else text
