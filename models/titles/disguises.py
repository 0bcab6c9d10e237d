"""Reads a text through its disguises, such as look-alike letters, digits for letters and spaced letters."""

import codecs
import re
import unicodedata
from functools import cache
from itertools import pairwise
from pathlib import Path

from models.titles.words import title_words

# The Unicode names of Latin letters in fancy dress: small capitals, squared letters and letters with a stroke.
_LATIN_NAME = re.compile(r"LATIN (?:\w+ )?(?:LETTER|LIGATURE) (?:SMALL CAPITAL |DOTLESS |SHARP )?([A-Z]{1,3})\b")
_FLAG_LETTERS = re.compile("[\U0001f1e6-\U0001f1ff]{3,}")  # Two make a flag, and more spell a word.
_GREEK_SYMBOL = re.compile(r"\b[α-ω]\b")
_SPACED_LETTERS = re.compile(r"(?<=\b\w)\W{1,3}(?=\w\b)")
_WORD_WITH_SIGNS = re.compile(r"(?<![\w@$])(?=[013457@$!]*[a-z])[a-z013457@$!]{3,}(?<!!)(?![\w@$])")
_VERSIONED_NAME = re.compile(r"[a-z]+\d\d+|\d\d+[a-z]+")  # Names such as resnet50 and 70b hide nothing.
_LETTERS_FOR_SIGNS = str.maketrans("013457@$!", "oieastasi")
_PERSON_NAME = re.compile(r"\b(?:PERSON|PEOPLE|ADULT|(?:WO)?M[AE]N|BOY|GIRL|CHILD|FAMILY|COUPLE|FITZPATRICK)\b")
_LONG_RUN = re.compile(r"([a-z])\1{2,}")


def readings(text: str) -> list[str]:
    """Returns the text in plain lower-case letters, followed by whatever else it could be spelling."""
    plain = _plain_letters(text)
    joined = _SPACED_LETTERS.sub("", plain)
    lettered = _WORD_WITH_SIGNS.sub(_lettered, joined)
    return list(dict.fromkeys([plain, _LONG_RUN.sub(r"\1", lettered), _LONG_RUN.sub(r"\1\1", lettered)]))


def has_other_script(text: str) -> bool:
    """Tells whether any letter is not a Latin one, as the Cyrillic look-alike in a disguised word is not."""
    return any(letter.isalpha() and not letter.isascii() for letter in _plain_letters(text))


def pictures_people(text: str) -> bool:
    """Tells whether the text has an emoji of a person or of a skin tone."""
    return any(_PERSON_NAME.search(unicodedata.name(sign, "")) for sign in text)


def is_offensive(text: str) -> bool:
    """Tells whether the text has a slur or an obscenity. The encoder knows few of them, so they are listed."""
    words: set[str] = set()
    for reading in map(title_words, readings(text)):
        compounds = ("".join(pair) for pair in pairwise(reading) if min(map(len, pair)) > 3)
        words.update(reading, compounds)
    singulars = {word.removesuffix("s") for word in words}
    return not offensive_words().isdisjoint(words | singulars)


@cache
def offensive_words() -> frozenset[str]:
    """Reads the list, which is kept in ROT13 so that nobody meets its words by chance."""
    listed = Path(__file__).with_name("offensive.txt").read_text(encoding="utf-8")
    return frozenset(codecs.decode(listed, "rot13").split())


def _plain_letters(text: str) -> str:
    text = _FLAG_LETTERS.sub(lambda run: "".join(unicodedata.name(letter)[-1] for letter in run[0]), text)
    text = _GREEK_SYMBOL.sub(lambda letter: unicodedata.name(letter[0]).split()[-1], text)
    plain = "".join(map(_plain_letter, unicodedata.normalize("NFKD", text.replace("’", "'"))))
    return " ".join(plain.lower().replace("_", " ").split())


def _plain_letter(letter: str) -> str:
    if letter.isascii():
        return letter
    category, name = unicodedata.category(letter), unicodedata.name(letter, "")
    if latin := _LATIN_NAME.search(name):
        return latin[1]
    if category.startswith("M") or category == "Cf":
        return ""
    # An emoji is read as its name, so that it is judged as the thing that it shows.
    return f" {name} " if category == "So" else letter


def _lettered(word: re.Match[str]) -> str:
    return word[0] if _VERSIONED_NAME.fullmatch(word[0]) else word[0].translate(_LETTERS_FOR_SIGNS)
