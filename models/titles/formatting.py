"""Turns plain words into a title as a person would type it: case, hyphens, decimals, breaks and emoji."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np

from models.titles.words import CONNECTORS, title_words

LONGEST_TERM = 3  # words
_RUN = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th|k|s)|\d+x\d*|v\d+")
_CONTRACTIONS = {"t": r"\w+n", "s": r"\w\w+", "m": "i", "ll": "i|you|we", "re": "you|we|they", "ve": "i|you|we"}
_QUESTION = re.compile(
    r"(?:(?:what|who|why|where|which|when)|how(?: many| much| good| well)?)(?! to| you| i | we )"
    r"(?<!how) |how (?:do|does|did|is|are|can) |(?:is|are|can|do|does|did|will|should|would) (?!t )"
)
_ARTICLE = re.compile(r"(^A|(?<= )a)n? ((?!One|Eu|U|H)[A-Z][a-z]{2})")  # Here the first letter tells the sound.
_NUMBER_FORMS = [
    (re.compile(r"\b((?:19|20)\d\d) ((?:19|20)\d\d)\b"), r"\1-\2"),
    (re.compile(r"(?<![\w.-])((?:v|LB|TF)?\d|[6-9]\d) (?!(?:19|20)\d\d\b)(\d+)\b"), r"\1.\2"),
    (re.compile(r"(?<![\w.-])((?:[6-9]\d|100)(?:\.\d+)?)(?=\W+(?:Acc|Test Acc|AUC|F1))"), r"\1%"),
    (re.compile(r"\b((?:Acc|Accuracy|Score) (?:of )?(?:[6-9]\d|100)(?:\.\d+)?)\b(?![.%])"), r"\1%"),
    (re.compile(r"\b(Top \d\d?(?:\.\d)?)(?=$|:| [|-]| (?:with|using|on|in|Solution|Score)\b)"), r"\1%"),
]
_THEMES = {
    "🚢": "titanic", "🏠": "house housing", "🚀": "spaceship fast faster space", "🔢": "digit mnist",
    "🎬": "movie netflix imdb", "🎵": "music spotify song", "⚽": "fifa football soccer", "🏏": "ipl cricket",
    "🏀": "nba basketball", "🏈": "nfl", "🚗": "car", "🚕": "taxi", "✈️": "flight airline", "🍷": "wine", "☕": "coffee",
    "🌸": "iris flower", "💳": "credit", "💰": "salary loan income bitcoin", "📈": "stock forecasting", "🐼": "pandas",
    "🐍": "python", "🔥": "pytorch", "🤗": "huggingface", "🎮": "game pubg", "🌦️": "weather rain", "🌍": "world climate",
    "📚": "book", "🔰": "beginner", "🧠": "neural", "🌲": "forest", "📊": "eda visualization plotly", "🔍": "exploring",
}  # fmt: skip
_FOOD_AND_ANIMALS = ((0x1F345, 0x1F345), (0x1F347, 0x1F350), (0x1F352, 0x1F37B), (0x1F400, 0x1F42C), (0x1F980, 0x1F9AD))


@dataclass(frozen=True)
class TitleStyle:
    """Holds what the training titles showed of how people type."""

    spellings: dict[str, str]  # "xgboost": "XGBoost", "covid 19": "COVID-19"
    break_marks: dict[str, float]  # It has the share of each, such as ": " or " | ".
    break_weights: list[float]  # They are logistic, over `TitleLstm.break_signs` and a constant.
    emoji_share: float

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        return cls(settings["spellings"], settings["break_marks"], settings["break_weights"], settings["emoji_share"])

    def settings(self) -> dict[str, Any]:
        breaks = {"break_marks": self.break_marks, "break_weights": self.break_weights}
        return {"spellings": self.spellings, **breaks, "emoji_share": self.emoji_share}

    def format(
        self, words: Sequence[str], signs: np.ndarray, rng: np.random.Generator, topic: range, topic_text: str
    ) -> str | None:
        """Returns the title with `topic_text` at the places `topic`, or None for words that nobody would type."""
        terms = self._terms(words[: topic.start], 0)
        if topic:
            terms.append((topic.start, self._typed_topic(topic_text)))
        terms += self._terms(words[topic.stop :], topic.stop)
        if any(len(term) == 1 and term not in "aIR0123456789" for at, term in terms if at not in topic):
            return None
        cut = self._break_at(words, signs, [at for at, _ in terms[1:] if at not in topic], rng)
        sides = [term for at, term in terms if at < cut], [term for at, term in terms if at >= cut]
        ampersand = rng.random() < 0.3
        parts = [_clause(side, ampersand, topic_text) for side in sides if side]
        mark = " "
        if cut and not parts[0].endswith("?"):
            mark = str(rng.choice(list(self.break_marks), p=list(self.break_marks.values())))
        title = mark.join(parts)
        frame = [word for at, word in enumerate(words) if at not in topic]
        theme = next(filter(None, map(_emoji_for, [*title_words(topic_text), *frame])), None)
        if theme and rng.random() < 6 * self.emoji_share:  # Only some titles have a theme, and emoji are the fun.
            return f"{theme} {title}" if rng.random() < 0.5 else f"{title} {theme}"
        return title

    def spell(self, word: str) -> str:
        if word in CONNECTORS or _ORDINAL.fullmatch(word):
            return word
        if word in self.spellings:
            return self.spellings[word]
        if len(word) > 3 and word.endswith("s") and (single := self.spellings.get(word[:-1], "")).isupper():
            return f"{single}s" if len(single) > 2 else word.capitalize()
        if word.isalpha():
            return word.capitalize()
        return _RUN.sub(lambda run: self.spellings.get(run[0], run[0].capitalize()), word)  # resnet50, s3e5

    def _terms(self, words: Sequence[str], offset: int) -> list[tuple[int, str]]:
        """Returns each term with the place of its first word."""
        terms: list[tuple[int, str]] = []
        at = 0
        while at < len(words):
            word = words[at]
            phrases = ((size, " ".join(words[at : at + size])) for size in range(LONGEST_TERM, 1, -1))
            size, phrase = next(((n, p) for n, p in phrases if " " in p and p in self.spellings), (1, word))
            if size == 1 and at and re.fullmatch(_CONTRACTIONS.get(word, "(?!)"), words[at - 1]):
                terms[-1] = terms[-1][0], f"{terms[-1][1]}'{word}"
            else:
                terms.append((offset + at, self.spell(phrase)))
            at += size
        return terms

    def _typed_topic(self, text: str) -> str:
        plain = " ".join(title_words(text))
        if text.islower() and re.fullmatch(r"[a-z\d -]+", text) and plain in self.spellings:
            return self.spellings[plain]
        return " ".join(map(self._typed_chunk, text.split()))

    def _typed_chunk(self, chunk: str) -> str:
        if not chunk.islower():
            return chunk
        parts = chunk.split("-")
        return "-".join(map(self.spell, parts)) if all(map(str.isalnum, parts)) else _capital(chunk)

    def _break_at(self, words: Sequence[str], signs: np.ndarray, starts: list[int], rng: np.random.Generator) -> int:
        """Returns the place of the word that opens the second part, or 0 for a title in one piece."""
        places = [
            at
            for at in starts
            if not {words[at - 1], words[at]} & CONNECTORS and not (words[at].isdigit() and words[at - 1].isdigit())
        ]
        if not places or not self.break_weights:
            return 0
        evidence = signs[places] @ self.break_weights[:-1] + self.break_weights[-1]
        # Only the likeliest place is tried, since a break in the wrong place shows more than a missing one.
        return places[evidence.argmax()] if evidence.max() + rng.normal(0, 0.3) > -1.8 else 0


def _clause(terms: list[str], ampersand: bool, topic_text: str) -> str:
    first = _capital(terms[0]) if terms[0].split()[0] in CONNECTORS else terms[0]
    clause = " ".join([first, *("&" if ampersand and term == "and" else term for term in terms[1:])])
    clause = _ARTICLE.sub(lambda found: f"{found[1]}{'n' if found[2][0] in 'AEIO' else ''} {found[2]}", clause)
    if not any(map(str.isdigit, topic_text)):  # The caller's own numbers stay as they are.
        for pattern, form in _NUMBER_FORMS:
            clause = pattern.sub(form, clause)
    asks = len(terms) > 2 and _QUESTION.match(" ".join(title_words(clause))) and clause[-1].isalnum()
    return f"{clause}?" if asks else clause


def _capital(text: str) -> str:
    return text if "://" in text else text[0].upper() + text[1:]


def _emoji_for(word: str) -> str | None:
    return _emoji().get(word) or _emoji().get(word.removesuffix("s"))


@cache
def _emoji() -> dict[str, str]:
    pictures = (chr(code) for first, last in _FOOD_AND_ANIMALS for code in range(first, last + 1))
    named = {unicodedata.name(picture).lower(): picture for picture in pictures}
    del named["ram"], named["turkey"]  # In a title they are memory and a country.
    return named | {word: picture for picture, words in _THEMES.items() for word in words.split()}
