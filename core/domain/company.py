"""A watched company, and whether a headline names it. Whether it is about the company is for the model to say."""

import unicodedata
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, cached_property

import regex

from core.domain.phrases import phrase_pattern
from models.errors import UserError
from models.sentiment.reading import without_legal_form

LONGEST_NAME = 60
MOST_PHRASES = 20
EXAMPLE = "Write it like: Intel ticker: INTC also: Intel Foundry, Mobileye ignore: senate intel"

_OPTION = regex.compile(r"(?:^|[\s,;]+)(?:--|—)?(ticker|also|aka|ignore)(?:\s*[:=]\s*|\s+|$)", regex.IGNORECASE)
_BETWEEN_PHRASES = regex.compile(r"""[,;]|(?<=["”'’])\s+(?=["“'‘])""")
_QUOTED = regex.compile(r"['‘](.+)['’]")
_TRAILING_TICKER = regex.compile(r"\s+(?:\$([A-Za-z][\w.]{0,7})|\((?:\w+ ?: ?)?\$?([A-Z][A-Z.]{0,7})\))$")


@dataclass(frozen=True)
class Company:
    name: str
    ticker: str = ""
    other_names: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    id: int = 0
    scanned_until: datetime | None = None

    def named_in(self, headline: str) -> str | None:
        """The name as the headline has it, outside any ignored phrase."""
        searched = _unaccented(headline)
        if self.ignored:
            searched = self._ignored.sub(lambda phrase: "|" * len(phrase[0]), searched)
        match = self._names.search(searched)
        return headline[match.start() : match.end()] if match else None

    def answers_to(self, text: str) -> bool:
        names = filter(None, (self.name, self.ticker, *self.other_names))
        return _name_key(text) in map(_name_key, names)

    @cached_property
    def _names(self) -> regex.Pattern[str]:
        names = sorted((self.name, *self.other_names), key=len, reverse=True)
        patterns = [phrase_pattern(_unaccented(name)) for name in names]
        if self.ticker:
            patterns.insert(0, phrase_pattern(f"${self.ticker}"))
            if len(self.ticker) > 2:  # Without the dollar sign, F or ON would match everywhere.
                patterns.append(f"(?-i:{phrase_pattern(self.ticker)})")
        return regex.compile("|".join(patterns), regex.IGNORECASE)

    @cached_property
    def _ignored(self) -> regex.Pattern[str]:
        return regex.compile("|".join(phrase_pattern(_unaccented(each)) for each in self.ignored), regex.IGNORECASE)


def parse_company(text: str, watched: list[Company]) -> Company:
    """For a company that is watched already, only the options given change."""
    name, *rest = _OPTION.split(text)
    options: dict[str, str] = {}
    for option, value in zip(rest[::2], rest[1::2], strict=True):
        key = option.lower().replace("aka", "also")
        options[key] = f"{options.get(key, '')},{value}"
    if match := _TRAILING_TICKER.search(name):
        name, options["ticker"] = name[: match.start()], match[1] or match[2]
    names = _phrases(_shortened(name.strip(" ,;")))
    if not names or not regex.search(r"\w", names[0]):
        raise UserError(f"Name the company first. {EXAMPLE}")
    if len(names) > 1:
        raise UserError(f"Watch one company at a time. {EXAMPLE}")
    if " and " in names[0] and name.lstrip()[0] not in '"“' and not any(c.answers_to(names[0]) for c in watched):
        raise UserError("Watch one company at a time. If that is one company's name, put it in quotation marks.")
    company = next((known for known in watched if known.answers_to(names[0])), Company(names[0]))
    if "ticker" in options:
        company = replace(company, ticker="".join(_phrases(options["ticker"])[:1]).lstrip("$").upper())
    if "also" in options:
        company = replace(company, other_names=_phrases(options["also"]))
    if "ignore" in options:
        company = replace(company, ignored=_phrases(options["ignore"]))
    if company.named_in(company.name) is None:
        raise UserError(f"Ignoring that would hide every story on {company.name}. Give a longer phrase.")
    return company


def _shortened(name: str) -> str:
    """Headlines leave a legal form out, but "news" alone would match far too much. Quotation marks keep it too."""
    short = without_legal_form(name)
    return name if short in (name.rstrip("."), "News", "news") else short


def _name_key(name: str) -> str:
    return without_legal_form(_unaccented(name)).casefold().lstrip("$").replace("’", "'")


def _unaccented(text: str) -> str:
    """Of the same length, so that a match's place holds in the original."""
    return text if text.isascii() else "".join(map(_bare_letter, text))


@cache
def _bare_letter(character: str) -> str:
    bare = unicodedata.normalize("NFD", character)[0]
    return bare if bare.isascii() else character


def _phrases(text: str) -> tuple[str, ...]:
    parts = (part.strip(' "“”') for part in _BETWEEN_PHRASES.split(text))
    phrases = tuple(quoted[1] if (quoted := _QUOTED.fullmatch(part)) else part for part in parts if part)
    if len(phrases) > MOST_PHRASES or any(len(phrase) > LONGEST_NAME for phrase in phrases):
        raise UserError(f"Give at most {MOST_PHRASES} names or phrases, of up to {LONGEST_NAME} characters each.")
    return phrases
