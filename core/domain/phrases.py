"""Finds what an editor typed, as whole words, in a headline or a byline."""

import unicodedata
from functools import lru_cache

import regex

# Chinese, Japanese, Korean and Thai put no space at a word's edge.
_SPACED_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"
_NOTHING = "(?!)"
_NAME_SUFFIX = regex.compile(r"\W*(?:[js]r|ii|iii|iv|ph\.?d|inc|ltd|llc)\W*")


def phrase_pattern(phrase: str, plural: bool = False, open_ended: bool = False) -> str:
    """Writes a pattern for `regex`, since `re` takes milliseconds to compile each of these.

    Spaces and hyphens match alike, as do "and" and "&". With `open_ended`, the last word may go on.
    """
    if not phrase:
        return _NOTHING
    words = [_word_pattern(word) for word in regex.split(r"[\s-]+", phrase) if word]
    pattern = r"[\s-]+".join(words) or regex.escape(phrase)
    if regex.match(_SPACED_LETTER, phrase[0]):
        pattern = f"(?<!{_SPACED_LETTER}){pattern}"
    if regex.match(_SPACED_LETTER, phrase[-1]) and not open_ended:
        if plural:
            pattern += "(?:e?s)?" if len(phrase) > 3 else "s?"  # "Car" must not hide "cares".
        pattern += f"(?!{_SPACED_LETTER})"
    return pattern


def has_phrase(text: str, phrase: str) -> bool:
    """Says whether the text has those whole words or their plural, in any case."""
    return bool(regex.search(phrase_pattern(phrase, plural=True), text, regex.IGNORECASE))


@lru_cache(maxsize=16384)
def author_key(name: str) -> str:
    """Is equal for spellings that differ only in case, accents, punctuation, middle initials or a surname put first."""
    parts = regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", name.casefold())).split(",")
    suffixes = [part for part in parts if _NAME_SUFFIX.fullmatch(part)]
    if len(names := [part for part in parts if part not in suffixes]) == 2:
        parts = [*reversed(names), *suffixes]
    words = regex.findall(r"\w+", " ".join(parts))
    middle = [word for word in words[1:-1] if len(word) > 1]
    return " ".join([*words[:1], *middle, *words[1:][-1:]])


def _word_pattern(word: str) -> str:
    if word in ("and", "&"):
        return "(?:and|&)"
    return regex.sub("['’]", "['’]", regex.escape(word))
