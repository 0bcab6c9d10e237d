"""A watched company, and whether a headline names it. Whether it is about the company is for the model to say."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property

import regex

from core.domain.phrases import phrase_pattern
from models.sentiment.reading import BETWEEN_NAMES, without_legal_form

_MARKET_TALK = regex.compile(
    r"\b(?:stocks?|shares|shareholders?|investors?|earnings|eps|revenues?|dividends?|guidance|buybacks?|q[1-4]"
    r"|(?:up|down)graded?s?|analysts?|price target|(?:pre|after)-?(?:market|hours)|nyse|nasdaq|bullish|bearish)\b",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class Company:
    """A company on a desk's watchlist, with the names by which headlines may call it."""

    name: str
    tickers: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    id: int = 0
    scanned_until: datetime | None = None

    def named_in(self, headline: str) -> str | None:
        """Returns the name to judge a headline for, if it names the company outside any ignored phrase.

        That is the name as the headline has it. But a bare ticker such as GPS or CAT may be a word, and the model
        would take it for the company. So without talk of markets, it is asked about the company's own name.
        """
        searched = _unaccented(headline)
        if self.ignored:
            searched = self._ignored.sub(lambda phrase: "|" * len(phrase[0]), searched)
        if match := self._names.search(searched):
            return headline[match.start() : match.end()]
        if match := self._bare_tickers.search(searched):
            return match[0] if _MARKET_TALK.search(headline) else self.name
        return None

    def names_for(self, headline: str) -> str | None:
        """Returns what the model is told: the name to judge for, the company's own, and its others in the headline."""
        if (first := self.named_in(headline)) is None:
            return None
        searched = _unaccented(headline)
        found = [*self._names.finditer(searched), *self._bare_tickers.finditer(searched)]
        return self.known_as(first, *(headline[match.start() : match.end()] for match in found))

    def known_as(self, first: str, *others: str) -> str:
        """Joins names for the model, each once, with the company's own in second place."""
        names: dict[str, str] = {}
        for name in (first, self.name, *others):
            names.setdefault(_name_key(name), name)
        return BETWEEN_NAMES.join(names.values())

    def answers_to(self, text: str) -> bool:
        """Says whether the text is one of the company's names or tickers."""
        return _name_key(text) in map(_name_key, (self.name, *self.tickers, *self.other_names))

    @cached_property
    def _names(self) -> regex.Pattern[str]:
        names = sorted((self.name, *self.other_names), key=len, reverse=True)
        return _any_of([*(f"${ticker}" for ticker in self.tickers), *names], regex.IGNORECASE)

    @cached_property
    def _bare_tickers(self) -> regex.Pattern[str]:
        # Without the dollar sign, F or ON would match everywhere.
        return _any_of([ticker for ticker in self.tickers if len(ticker) > 2])

    @cached_property
    def _ignored(self) -> regex.Pattern[str]:
        return _any_of(list(self.ignored), regex.IGNORECASE)


def _unaccented(text: str) -> str:
    """Takes accents off and keeps the length, so that a match's place holds in the original."""
    return text if text.isascii() else "".join(map(_bare_letter, text))


def _any_of(phrases: list[str], flags: int = 0) -> regex.Pattern[str]:
    patterns = [phrase_pattern(_unaccented(each)) for each in phrases or [""]]
    return regex.compile("|".join(patterns), flags)


def _name_key(name: str) -> str:
    return without_legal_form(_unaccented(name)).casefold().lstrip("$").replace("’", "'").replace(" and ", " & ")


@cache
def _bare_letter(character: str) -> str:
    bare = unicodedata.normalize("NFD", character)[0]
    return bare if bare.isascii() else character
