"""Describes each of a summary's sentences by cheap figures, and by the words that it has."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from models.summary.sentences import OWN_WORK, Sentence, seams, stems_of, words_of

_CLAIM = re.compile(r"\b(?:propose|introduce|present|develop|describe|investigate|study|explore|design)[sd]?\b")
_RESULT = re.compile(r"\b(?:show|demonstrate|find|prove|outperform|achieve|experiment|result)s?\b")
_CUES = [
    OWN_WORK,
    _CLAIM,
    _RESULT,
    re.compile(r"\w$"),
    re.compile(r"^[\"“‘']"),
    re.compile(r"\d"),
    re.compile(r"\b[Yy]our?\b"),
    re.compile(r"\b(?:I|[Mm]y|me)\b"),
    re.compile(r"\b(?:[Hh]ere|below)\b"),
    re.compile(r"\b(?:said|says?|according to|announced)\b"),
    re.compile(r"\b(?:best|deals?|sale)\b"),
]
_PLACES = 4


class Described(NamedTuple):
    figures: list[float]
    terms: set[str]


def describe(headline: str, sentences: Sequence[str], wanted: Sequence[Sentence]) -> list[Described]:
    """Describes the wanted sentences, each against the headline and the summary's other sentences."""
    stems = [stems_of(sentence) for sentence in sentences]
    spread = Counter(stem for each in stems for stem in set(each))
    known = set(stems_of(headline))
    own_work = [bool(OWN_WORK.search(sentence)) for sentence in sentences]
    claims = [own and bool(_CLAIM.search(sentence)) for own, sentence in zip(own_work, sentences, strict=True)]
    shared = [len(known.intersection(each)) / (len(known) or 1) for each in stems]
    central = [sum(math.log(spread[stem]) for stem in set(each)) / (len(each) + 3) for each in stems]

    described = []
    for text, place in wanted:
        own, words = set(stems[place]), words_of(text)
        earlier = {stem for each in stems[:place] for stem in each}
        figures = [
            *(place == at for at in range(_PLACES)),
            place / len(sentences),
            place == len(sentences) - 1,
            math.log(len(sentences)),
            math.log(len(words)),
            len(text) / 100,
            len(text) > 220,
            shared[place],
            shared[place] - max(shared),
            len((own & known) - earlier) / (len(known) or 1),
            len(set(pairwise(words)) & set(pairwise(words_of(headline)))) / 3,
            math.log(len(own - known)),
            len(own - known) / len(own),
            len(own & earlier) / len(own),
            central[place],
            central[place] - max(central),
            own_work[place] and not any(own_work[:place]),
            claims[place] and not any(claims[:place]),
            any(claims[:place]),
            any(claims[place + 1 :]),
            any(own_work),
            # A standfirst that has run into the opening sentence says things twice, and has a capital at the seam.
            math.log1p(len(stems[place]) - len(own)),
            seams(text) > 0,
            sum(word[0].isupper() for word in text.split()) / len(words),
            text.count(",") / 3,
            *(bool(cue.search(text)) for cue in _CUES),
        ]
        openings = (f"^{' '.join(words[:length])}" for length in (1, 2))
        terms = {*words, *openings, *(f"we {verb}" for subject, verb in pairwise(words) if subject == "we")}
        described.append(Described([float(figure) for figure in figures], terms))
    return described
