"""A watched company, and whether a headline names it. Whether it is about the company is for the model to say."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import regex

from core.phrases import phrase_pattern
from models.errors import UserError

LONGEST_NAME = 60
MOST_PHRASES = 20
EXAMPLE = "Write it like: Intel ticker: INTC also: Intel Foundry, Mobileye ignore: senate intel"

_OPTION = regex.compile(r"(?:^|[\s,;]+)(?:--|—)?(ticker|also|aka|ignore)(?:\s*[:=]\s*|\s+|$)", regex.IGNORECASE)
_LEGAL_FORM = regex.compile(r"inc\.?|ltd\.?|llc|corp\.?", regex.IGNORECASE)
_TRAILING_TICKER = regex.compile(r"\s+(?:\$([A-Za-z][\w.]{0,7})|\(\$?([A-Z][A-Z.]{0,7})\))$")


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
        match = self._names.search(self._ignored.sub("|", headline) if self.ignored else headline)
        return match[0] if match else None

    def answers_to(self, text: str) -> bool:
        names = filter(None, (self.name, self.ticker, *self.other_names))
        return text.casefold().lstrip("$") in {name.casefold().lstrip("$") for name in names}

    @cached_property
    def _names(self) -> regex.Pattern[str]:
        patterns = [phrase_pattern(name) for name in sorted((self.name, *self.other_names), key=len, reverse=True)]
        if self.ticker:
            patterns.insert(0, phrase_pattern(f"${self.ticker}"))
            if len(self.ticker) > 2:  # Without the dollar sign, F or ON would match everywhere.
                patterns.append(f"(?-i:{phrase_pattern(self.ticker)})")
        return regex.compile("|".join(patterns), regex.IGNORECASE)

    @cached_property
    def _ignored(self) -> regex.Pattern[str]:
        return regex.compile("|".join(phrase_pattern(phrase) for phrase in self.ignored), regex.IGNORECASE)


def parse_company(text: str, watched: list[Company]) -> Company:
    """For a company that is watched already, only the options given change."""
    name, *rest = _OPTION.split(text)
    options = {option.lower(): value for option, value in zip(rest[::2], rest[1::2], strict=True)}
    if match := _TRAILING_TICKER.search(name):
        name, options["ticker"] = name[: match.start()], match[1] or match[2]
    names = [part for part in _phrases(name) if not _LEGAL_FORM.fullmatch(part)]
    if not names or not regex.search(r"\w", names[0]):
        raise UserError(f"Name the company first. {EXAMPLE}")
    if len(names) > 1:
        raise UserError(f"Watch one company at a time. {EXAMPLE}")
    if " and " in names[0] and name.lstrip()[0] not in '"“' and not any(c.answers_to(names[0]) for c in watched):
        raise UserError("Watch one company at a time. If that is one company's name, put it in quotation marks.")
    company = next((known for known in watched if known.answers_to(names[0])), Company(names[0]))
    if "ticker" in options:
        company = replace(company, ticker="".join(_phrases(options["ticker"])[:1]).lstrip("$").upper())
    if (also := options.get("also", options.get("aka"))) is not None:
        company = replace(company, other_names=_phrases(also))
    if "ignore" in options:
        company = replace(company, ignored=_phrases(options["ignore"]))
    if company.named_in(company.name) is None:
        raise UserError(f"Ignoring that would hide every story on {company.name}. Give a longer phrase.")
    return company


def _phrases(text: str) -> tuple[str, ...]:
    phrases = tuple(phrase for part in text.split(",") if (phrase := part.strip(' "“”;')))
    if len(phrases) > MOST_PHRASES or any(len(phrase) > LONGEST_NAME for phrase in phrases):
        raise UserError(f"Give at most {MOST_PHRASES} names or phrases, of up to {LONGEST_NAME} characters each.")
    return phrases
