"""Turns English text into stems, without its stop words and with its phrases joined."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, lru_cache

_WORD = re.compile(r"[^\W_]+[+#]*")


@dataclass(frozen=True)
class Stemmer:
    """A model stores both lists, so that it reads text as it did in training."""

    stop_words: Collection[str]
    phrases: Collection[str] = frozenset()  # A phrase is written as feder_reserv.

    def terms(self, text: str) -> list[str]:
        terms: list[str] = []
        for word in _WORD.findall(text.lower()):
            if word in self.stop_words:
                continue
            if terms and (phrase := f"{terms[-1]}_{stem(word)}") in self.phrases:
                terms[-1] = phrase
            else:
                terms.append(stem(word))
        return terms


@lru_cache(maxsize=2**18)
def stem(word: str) -> str:
    return _snowball()(word)


@cache
def _snowball() -> Callable[[str], str]:
    from nltk.stem.snowball import EnglishStemmer  # nltk is slow to load, and no shipped model needs it.

    return EnglishStemmer().stem
