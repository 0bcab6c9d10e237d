"""Turns text into the numbers that an LSTM reads, by words or by characters."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain, repeat
from typing import Literal

import numpy as np

Unit = Literal["words", "characters"]
PADDING, UNKNOWN, END = 0, 1, 2  # END also opens a text.
MARKS = ("<padding mark>", "<unknown mark>", "<end mark>")  # No token holds a space, so no text can spell these.
MAX_TOKENS = 2000  # The rest of a longer text is not read.
LONGEST_CHUNK = 200  # nltk's patterns take quadratic time on a long run without spaces.
_LINE_BREAK = re.compile(r"<br\s?/?>")
_HYPHEN = re.compile(r"(?<=[^\W\d])-(?=[^\W\d])")  # nltk keeps "well-shot" whole, and so mostly unknown.


def split(text: str, unit: Unit = "words") -> list[str]:
    chunks = _LINE_BREAK.sub(" ", text).split(maxsplit=MAX_TOKENS)[:MAX_TOKENS]
    if unit == "characters":
        return list(" ".join(chunks)[:MAX_TOKENS])
    return list(chain.from_iterable(map(_chunk_tokens, chunks)))[:MAX_TOKENS]


@lru_cache(maxsize=2**18)  # Most chunks recur, and nltk is far slower than a look-up.
def _chunk_tokens(chunk: str) -> tuple[str, ...]:
    if chunk.isalpha():
        return (chunk.lower(),)
    if chunk.startswith(("http://", "https://")):
        return ("<link>",)
    return tuple(_tweet_tokenizer()(_HYPHEN.sub(" - ", chunk[:LONGEST_CHUNK]).replace("’", "'")))


@cache
def _tweet_tokenizer() -> Callable[[str], list[str]]:
    from nltk.tokenize.casual import TweetTokenizer  # nltk is slow to load, and no shipped model needs it.

    return TweetTokenizer(preserve_case=False, reduce_len=True, match_phone_numbers=False).tokenize


class Vocabulary:
    def __init__(self, tokens: Iterable[str], unit: Unit = "words") -> None:
        self.tokens = list(dict.fromkeys([*MARKS, *tokens]))
        self.unit = unit
        self.numbers = {token: number for number, token in enumerate(self.tokens)}

    @classmethod
    def count(
        cls,
        texts: Iterable[Sequence[str]],
        unit: Unit = "words",
        size: int = 30_000,
        min_count: int = 2,
        extra: Iterable[str] = (),
    ) -> "Vocabulary":
        """Keeps the commonest tokens of texts that are already split, and `extra` whatever their counts."""
        commonest = Counter(chain.from_iterable(texts)).most_common(size - len(MARKS))
        return cls([*(token for token, count in commonest if count >= min_count), *extra], unit)

    def __len__(self) -> int:
        return len(self.tokens)

    def number(self, tokens: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self.numbers.get, tokens, repeat(UNKNOWN)), np.int32, len(tokens))

    def encode(self, text: str) -> np.ndarray:
        """Returns what `Lstm.read` takes: the opening mark, and then the text's own."""
        return self.number([MARKS[END], *split(text, self.unit)])
