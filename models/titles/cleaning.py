"""Keeps the titles that are worth imitating, and corrects their spelling."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from models.language import is_english
from models.titles.disguises import is_offensive
from models.titles.words import Title, dictionary, jargon, title_words

LONGEST_TITLE = 30  # words
SHORTEST_CORRECTED = 6  # Shorter words are one letter from too many others: eda, era; keras, eras.
COMMONER = 8  # A correction must be this many times commoner in the titles than its misspelling.
_FORK = re.compile(r"^(?:\W*(?:fork|copy)[\W_]of[\W_])+", re.IGNORECASE)
_AUTO_NAME = re.compile(
    r"\b(?:kernel|notebook|script)(?=[a-z]*\d)[a-z\d]{5,}\b"  # kernel678hggy
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[a-f\d]{6,}\b|\d{6,}"  # Kaggle's own bot appends hashes and numbers.
    r"|^(?:untitled|(?:new |my )?(?:kernel|notebook|script))[ \d]*$|^untitled"
)


@dataclass
class CleanedTitles:
    words: list[list[str]] = field(default_factory=list)
    titles: list[Title] = field(default_factory=list)  # These are as typed, in the order of `words`.
    as_given: list[list[str]] = field(default_factory=list)  # These include the dropped titles.
    dropped: Counter[str] = field(default_factory=Counter)
    corrections: dict[str, str] = field(default_factory=dict)


def clean_titles(titles: Iterable[Title]) -> CleanedTitles:
    cleaned = CleanedTitles()
    seen: set[str] = set()
    for title in sorted(titles, key=lambda title: -(title.votes or 0)):  # Of copies, the most voted stays.
        text = _FORK.sub("", title.text)
        words = title_words(text)
        plain = " ".join(words)
        cleaned.as_given.append(words)
        fault = "repeated" if plain in seen else _fault(text, words)
        if fault:
            cleaned.dropped[fault] += 1
            continue
        seen.add(plain)
        cleaned.words.append(words)
        cleaned.titles.append(Title(text, title.votes))
    cleaned.corrections = _corrections(Counter(word for words in cleaned.words for word in words))
    cleaned.words = [[cleaned.corrections.get(word, word) for word in words] for words in cleaned.words]
    return cleaned


def _fault(text: str, words: list[str]) -> str | None:
    if len(words) > LONGEST_TITLE:
        return "too long"
    if not words or _AUTO_NAME.search(" ".join(words)):
        return "auto-named"
    if is_offensive(text):
        return "offensive"
    return None if is_english(text) else "not English"


def _corrections(counts: Mapping[str, int]) -> dict[str, str]:
    """Corrects a word that the dictionary lacks to one that the titles use far more, so their jargon stays."""
    corrections = {}
    for word in dictionary().unknown(word for word in counts if len(word) >= SHORTEST_CORRECTED and word.isalpha()):
        if word in jargon() or word.removesuffix("s") in jargon():
            continue
        # A letter before or after a whole word mostly makes a name: pythonx, dplot.
        near = [other for other in dictionary().candidates(word) or () if other[0] == word[0] and other != word[:-1]]
        meant = max(sorted(near), key=lambda other: counts.get(other, 0), default=word)
        if counts.get(meant, 0) >= COMMONER * counts[word]:
            corrections[word] = meant
    return corrections
