"""Tells whether a text is one that the English models can judge."""

import math
import re
import string
from functools import cache

import numpy as np
from py3langid.langid import MODEL_FILE, LanguageIdentifier

_SAMPLE = 1000  # characters
_NOT_LANGUAGE = re.compile(r"(?:https?://|www\.)\S+|[@$#][A-Za-z_]+|\b[A-Za-z]*[0-9][A-Za-z0-9]*")
_WORD = re.compile(r"[^\W\d_]{2,}")
_SPELLING = re.compile(r"(?:[^\W\d_]|['’])+")
_LATIN_LETTER = re.compile(r"[A-Za-zÀ-ɏḀ-ỿ]")
_CHARACTER_WORD = re.compile(r"[\u3041-\u30fa\u3400-\u9fff\uac00-\ud7af]")  # Japanese, Chinese and Korean
_OTHER_ALPHABET = re.compile(r"[\u0370-\u1cff]")
# Other scripts are told by their letters. Each rare language that is added would claim some English jargon.
_LATIN_LANGUAGES = "en ca cs da de es et fi fr hr hu id it lt lv nl no pl pt ro sk sl sv tl tr vi"
_LATIN_BYTES = [*f" '{string.ascii_letters}".encode(), *range(0x80, 0xCA), 0xE1, 0xE2]  # of such words, in UTF-8
_MIN_LEAD = 3.4  # One in 2,000 of Hacker News's training headlines gives another language this lead over English.

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "azertyuiop", "qwertzuiop", "abcdefghijklmnopqrstuvwxyz")
_KEY_RUNS = {keys[at : at + 3] for row in _KEY_ROWS for keys in (row, row[::-1]) for at in range(len(row) - 2)}
_REPEATED = re.compile(r"(.{1,4}?)\1{2,}.{0,3}")
_UNSPEAKABLE = re.compile(r"(?=j[^aeiouys]|[^aeioubdnry]j|q[^ul]|[^aeioucnsrx]q|[fghkv][dkfgvxz](?<!ff)(?<!gg)|z[xcf])")


def is_english(text: str) -> bool:
    """Says yes when in doubt, since a terse headline of names and jargon resembles any language a little."""
    sample = _NOT_LANGUAGE.sub(" ", text[:_SAMPLE])
    if not sample.isascii():
        other = 3 * len(_CHARACTER_WORD.findall(sample)) + len(_OTHER_ALPHABET.findall(sample))
        if other >= 4 and 2 * other > len(_LATIN_LETTER.findall(sample)):
            return False
    words = _WORD.findall(sample)
    # Two words tell nothing, unless one of them has an accent.
    if len(words) < (3 if all(map(str.isascii, words)) else 2):
        return True
    spelled = f" {' '.join(_SPELLING.findall(sample))} "
    scores = dict(_detector().rank(spelled))
    # The scores are log-likelihoods, whose noise grows with the root of the length.
    lead = (max(scores.values()) - scores["en"]) / math.sqrt(len(spelled))
    # Other languages do not give every word a capital, so such a text is likely a string of names.
    return lead < (2 * _MIN_LEAD if spelled.istitle() else _MIN_LEAD)


def is_gibberish(text: str) -> bool:
    """Tells whether the text is keyboard mashing, or nothing but punctuation."""
    sample = text[:_SAMPLE]
    if not any(map(str.isalnum, sample)):
        return True
    words = _WORD.findall(_NOT_LANGUAGE.sub(" ", sample).replace(";", ""))  # The semicolon is on the home row.
    mashed = sum(len(word) for word in words if _is_mashed(word.lower()))
    return mashed >= 4 and mashed > 0.6 * sum(map(len, words))


def _is_mashed(word: str) -> bool:
    if len(word) < 3 or not word.isascii():
        return False
    runs = sum(word[at : at + 3] in _KEY_RUNS for at in range(len(word) - 2))
    unspeakable = len(_UNSPEAKABLE.findall(word))
    vowels = sum(map(word.count, "aeiouy"))
    return (
        runs > 0.6 * (len(word) - 2)
        or bool(_REPEATED.fullmatch(word))
        or (len(word) >= 5 and unspeakable > 0 and unspeakable + runs >= max(2, len(word) / 6))
        or (len(word) >= 6 and unspeakable > 0 and set(word) <= set(_KEY_ROWS[1]))
        or (len(word) >= 6 and unspeakable + runs > 0 and vowels <= len(word) / 7)
    )


@cache
def _detector() -> LanguageIdentifier:
    detector = LanguageIdentifier.from_model_file(MODEL_FILE)
    detector.set_languages(_LATIN_LANGUAGES.split())
    # It would keep the weights of every other language, and the states for other scripts, which take 30 MB each.
    moves, row_of = np.asarray(detector.tk_nextmove).reshape(-1, 256), np.asarray(detector.tk_row)
    reached, fresh = np.zeros(len(row_of), bool), np.array([0])
    while len(fresh):
        reached[fresh] = True
        targets = np.unique(moves[np.unique(row_of[fresh])][:, _LATIN_BYTES])
        fresh = targets[~reached[targets]]
    renumbered = ((reached.cumsum() - 1) * reached).astype(np.min_scalar_type(reached.sum()))  # Any other is the start.
    rows, row_of = np.unique(row_of[reached], return_inverse=True)
    tables = renumbered[moves[rows]].ravel().data, np.array(detector.tk_output)[reached].tolist()
    return LanguageIdentifier(detector.nb_ptc, detector.nb_pc, detector.nb_classes, *tables, tk_row=row_of.tolist())
