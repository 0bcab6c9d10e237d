"""Reduces a story to a few bytes, so that a search can scan all of a desk's stories and then load only the best."""

import re
import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from core.domain.story import NO_VECTOR, Vector
from models.events.model import event_model

HEADLINE_TERMS, OTHER_TERMS = 16, 32
# A sketch has the sign of each number in the story's vector, and a hash of each of its rarest terms.
SKETCH = np.dtype(
    [("signs", "u1", len(NO_VECTOR) // 8), ("headline", "<u2", HEADLINE_TERMS), ("other", "<u2", OTHER_TERMS)]
)
SIGN_GAIN = (np.pi / 2 / len(NO_VECTOR)) ** 0.5  # With this, a product with signs estimates the cosine.

_UNSPACED = re.compile("[\u0e00-\u0e7f\u2e80-\ud7ff]{2,}")
_SIGNS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1) * np.float32(2) - 1  # (256, 8)

Sketches = NDArray[np.void]


def terms_of(text: str) -> list[str]:
    """Returns a text's distinct terms, the rarest first. A script without spaces gives pairs of characters."""
    lexicon = event_model().lexicon
    spaced = _UNSPACED.sub(lambda run: " ".join(["", *map("".join, zip(run[0], run[0][1:], strict=False)), ""]), text)
    terms = dict.fromkeys(token.term for token in lexicon.tokens(spaced))
    return sorted(terms, key=lambda term: lexicon.usage(term).share)


def story_terms(headline: str, summary: str, authors: Iterable[str], domain: str) -> tuple[list[str], list[str]]:
    """Returns the terms of a story's headline, and its further terms, of which the byline's and site's come first."""
    in_headline = terms_of(headline)
    site = domain.rpartition(".")[0]
    further = dict.fromkeys([*terms_of(" ".join([site, *authors])), *terms_of(summary)])
    return in_headline, [term for term in further if term not in in_headline[:HEADLINE_TERMS]]


def sketch_of(headline: str, summary: str, authors: Iterable[str], domain: str, vector: Vector) -> bytes:
    in_headline, further = story_terms(headline, summary, authors, domain)
    packed = np.packbits(vector > 0).tobytes()
    for terms, room in ((in_headline, HEADLINE_TERMS), (further, OTHER_TERMS)):
        packed += np.array([_hash(term) for term in terms[:room]], "<u2").tobytes().ljust(2 * room, b"\0")
    return packed


def rough_cosines(sketches: Sketches, vector: Vector) -> NDArray[np.float32]:
    products = vector.reshape(-1, 8) @ _SIGNS_OF_BYTE.T  # (bytes, 256): what each value of each byte adds
    total = np.zeros(len(sketches), np.float32)
    for by_value, column in zip(products, np.ascontiguousarray(sketches["signs"].T), strict=True):
        total += by_value.take(column)
    return total * np.float32(SIGN_GAIN)


def having_terms(sketches: Sketches, part: str, terms: Sequence[str]) -> NDArray[np.bool_]:
    """Returns (terms, stories). One story in 2,000 seems to have a term that it lacks."""
    hashes = np.ascontiguousarray(sketches[part].T)
    return np.array([(hashes == _hash(term)).any(0) for term in terms], bool).reshape(len(terms), len(sketches))


def _hash(term: str) -> int:
    return zlib.crc32(term.encode()) % 0xFFFF + 1  # Zero marks an empty place.
