"""Learns from cased, punctuated titles how people type."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from sklearn.linear_model import LogisticRegression
from spellchecker import SpellChecker

from models.titles.language_model import TitleLstm
from models.titles.typist import Habits
from models.titles.words import CONNECTORS, WORD, jargon, title_words

MOST_TYPED = 10_000  # More titles than this teach nothing more about breaks.
LEAST_BREAKS = 20
_BREAK = re.compile(r"[:|(\[]|\s[-–—]|[-–—]\s")
_MARKS = {":": ": ", "|": " | ", "-": " - "}


def learn_habits(lstm: TitleLstm, titles: Sequence[str], other_texts: Sequence[str] = ()) -> Habits:
    """`other_texts` teach only spellings: their punctuation is another genre's."""
    typed = [title for title in titles if _is_cased(title)]
    spellings = _spellings(lstm, [*typed, *filter(_is_cased, other_texts)]) | jargon()
    with_emoji = sum(any(unicodedata.category(letter) == "So" for letter in title) for title in typed)
    marks, weights = _breaks(lstm, typed[:MOST_TYPED])
    return Habits(spellings, marks, weights, with_emoji / max(1, len(typed)))


def _is_cased(text: str) -> bool:
    return not text.islower() and not text.isupper()


def _spellings(lstm: TitleLstm, texts: Sequence[str]) -> dict[str, str]:
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for typed in WORD.findall(text):
            forms[typed.lower()][typed.capitalize() if typed[1:] == typed[1:].lower() else typed] += 1
        for first, second in pairwise(WORD.finditer(text)):
            hyphened = text[first.end() : second.start()] == "-"
            forms[f"{first[0]} {second[0]}".lower()]["-" if hyphened else " "] += 1

    dictionary = SpellChecker()
    spellings = {}
    for word in filter(WORD.fullmatch, lstm.vocabulary.tokens):
        form, count = next(iter(forms[word].most_common(1)), ("", 0))
        # An ordinary word in capitals is one paper's acronym, unless many write it so.
        if form and (word not in dictionary or count >= 10 or len(word) == 2):
            spellings[word] = form
        elif not form and word.isalpha() and word not in dictionary and len(word) <= 4:
            spellings[word] = word.upper()
    for phrase, joins in forms.items():
        words = phrase.split()
        known = all(word in lstm.vocabulary.numbers and word not in CONNECTORS for word in words)
        if known and joins["-"] >= max(5, 3 * joins[" "]):
            spellings[phrase] = "-".join(jargon().get(w) or spellings.get(w) or w.capitalize() for w in words)
    return spellings


def _breaks(lstm: TitleLstm, titles: Sequence[str]) -> tuple[dict[str, float], list[float]]:
    """Where people put a colon, bar or dash, judged by what the language model expects at that point."""
    gaps = {title: WORD.split(title)[1:-1] for title in titles}
    usable = [title for title in titles if gaps[title] and len(gaps[title]) == len(title_words(title)) - 1]
    between = [gap for title in usable for gap in gaps[title]]
    broken = np.array([bool(_BREAK.search(gap)) for gap in between])
    marks = Counter(_MARKS[gap.strip()] for gap in between if gap.strip() in _MARKS and gap != "-")
    if min(marks.total(), len(broken) - broken.sum()) < LEAST_BREAKS:
        return {}, []
    seams = lstm.seams([lstm.number_title(title_words(title)) for title in usable])
    fitted = LogisticRegression(max_iter=1000).fit(np.concatenate([seam[1:] for seam in seams]), broken)
    shares = {mark: count / marks.total() for mark, count in marks.items()}
    return shares, [*fitted.coef_[0].tolist(), fitted.intercept_.item()]
