"""Judges a text that someone gave for a company, in the same way for chat and for the command line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.domain.company import Company
from core.inference.outlets import is_outlet
from models.sentiment.head import Head
from models.sentiment.labels import OFF_TOPIC
from models.sentiment.model import Judgement, Pair, SentimentModel
from models.sentiment.reading import first_name, mention_pattern, plain

MOST_COMPANIES = 3
LONGEST_NAME_IN_WORDS = 5
SURELY_A_LABEL = 0.985  # The shipped model gives most labels 0.99 or more.

_QUOTED_PREFIX = re.compile(r"""["“]([^"“”]{1,100})["”] ?: ?(.+)""")
# The colon of a time, a ratio or a link starts no text.
_PREFIX = re.compile(r"([^:]{1,60}?) ?:(?: |(?=[^\W\d])|(?<=[^\W\d]:)(?![/\\]))(.+)")


@dataclass(frozen=True)
class CompanySentiment:
    """Judges with what a desk knows: its companies' other names, its corrections, and its sources."""

    model: SentimentModel
    watched: Sequence[Company] = ()
    head: Head | None = None
    source_titles: Sequence[str] = ()

    def company_and_text(self, typed: str) -> tuple[str, str]:
        """Splits "Company: text". A label such as "Breaking:" or "Reuters:" is no company, unless watched or quoted."""
        if match := _QUOTED_PREFIX.fullmatch(typed):
            return match[1], match[2]
        match = _PREFIX.fullmatch(typed)
        if match and (self._watched_as(match[1]) or self._is_a_company(match[1])):
            return match[1], match[2]
        return "", typed

    def subjects(self, company: str, text: str) -> dict[str, str]:
        """Maps each company to report on to the names that the model is given. Without any, the one key is ""."""
        if not company:
            named = [(each.name, names) for each in self.watched if (names := each.names_for(text))]
            return dict(named[:MOST_COMPANIES]) or {"": ""}
        known = self._watched_as(company)
        return {company: (known.names_for(text) or known.known_as(company)) if known else company}

    def judge(self, pairs: Sequence[Pair]) -> list[Judgement]:
        """Judges each text for its company.

        In "Intel: chairman resigns" the company is the subject, so a text that does not name it is judged with the
        name in front. That would make nearly anything its news, so one that has another subject is left as it is.
        """
        pairs, parser = list(pairs), self.model.parser
        judged: dict[int, Judgement] = {}
        if unnamed := [row for row, (text, names) in enumerate(pairs) if names and not names_company(text, names)]:
            for row, alone in zip(unnamed, parser.judge([pairs[row] for row in unnamed]), strict=True):
                text, names = pairs[row]
                if alone.readable and not alone.leans(OFF_TOPIC):
                    pairs[row] = f"{first_name(names)}: {text}", names
                elif parser is self.model and not self.head:  # It would be asked the same again.
                    judged[row] = alone
        if rest := [row for row in range(len(pairs)) if row not in judged]:
            judged.update(zip(rest, self.model.judge([pairs[row] for row in rest], self.head), strict=True))
        return [judged[row] for row in range(len(pairs))]

    def _watched_as(self, name: str) -> Company | None:
        return next((company for company in self.watched if company.answers_to(name)), None)

    def _is_a_company(self, prefix: str) -> bool:
        name = plain(prefix)
        if not any(map(str.isalpha, name)) or len(name.split()) > LONGEST_NAME_IN_WORDS:
            return False
        if is_outlet(prefix, self.source_titles):
            return False
        judgement = self.model.parser.judge_name(name)
        if " " in name and name.istitle():  # The model reads no case, and such capitals speak for a name.
            return judgement.scores[OFF_TOPIC] < SURELY_A_LABEL
        return not judgement.leans(OFF_TOPIC)


def names_company(text: str, names: str) -> bool:
    return bool(mention_pattern(names).search(text))
