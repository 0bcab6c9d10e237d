"""Describes each of a summary's sentences by cheap figures, and by the words that it has."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from models.summary.sentences import FUNCTION_WORDS, OWN_WORK, TEASES, Sentence, seams, stems_of, words_of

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
    re.compile(r"\b(?:[Ii]n|since|from) (?:\w+ )?(?:19|20)\d\d\b|\b(?:last|this) year|\bago\b"),
    re.compile(r"^(?:As|While|When|Though|Although|Following|After|With|Despite|In|On|At|For|To|By)\b"),
    re.compile(r"\b(?:after|because|due to|thanks to|citing|saying|accusing|alleging|including|but|despite)\b"),
    re.compile(r", (?:a (?:move|sign)|the latest|(?!includ|accord|cit|say)\w+ing)\b| amid | in an? (?:bid|effort) "),
    re.compile(r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"),
    re.compile(r"^(?:The|An?) "),
    re.compile(r"[$£€%]|\b(?:[mb]illion|percent|hundreds|thousands|dozens)\b"),
]
_HEADLINE_CUES = [
    re.compile(r"\d"),
    re.compile(r"\b(?:[Ss]ays?|[Ww]arns?)\b"),
    re.compile(r"\?|^(?:How|Why|What|Who)\b"),
    re.compile(":"),
]
_NUMBER = re.compile(r"\d[\d,.]*\d|\d")
_NAME = re.compile(r"(?<= )(?!\w+day)[A-Z]\S+(?: [A-Z]\S+)*")
_PLACES = 4
_USUAL_WORDS = 20


class Described(NamedTuple):
    figures: list[float]
    terms: set[str]


def describe(headline: str, sentences: Sequence[str], wanted: Sequence[Sentence]) -> list[Described]:
    """Describes the wanted sentences, each against the headline and the summary's other sentences."""
    # A teaser tells nothing, so the sentence after it is as good as the first.
    telling = [place for place, sentence in enumerate(sentences) if not TEASES.match(sentence)]
    sentences = [sentences[place] for place in telling]
    wanted = [Sentence(text, telling.index(place)) for text, place in wanted]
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
            # These are the parts of an F1 score against a summary of the usual length.
            len(own & known) / (len(words) + _USUAL_WORDS),
            sum(spread[stem] > 1 for stem in own - known) / (len(words) + _USUAL_WORDS),
            len(FUNCTION_WORDS.intersection(words)) / (len(words) + _USUAL_WORDS),
            text != sentences[place],
            *_additions(stems[place], known),
            *_details(text, headline),
            *_echoes(text, headline),
            *(bool(cue.search(text)) for cue in _CUES),
            *(bool(cue.search(headline)) for cue in _HEADLINE_CUES),
        ]
        openings = (f"^{' '.join(words_of(sentences[place])[:length])}" for length in (1, 2))
        terms = {*words, *openings, *(f"we {verb}" for subject, verb in pairwise(words) if subject == "we")}
        described.append(Described([float(figure) for figure in figures], terms))
    return described


def _additions(stems: Sequence[str], headline: set[str]) -> list[float]:
    """A retelling has the headline's words from end to end. A sentence that adds has a stretch without them."""
    stretches = [len(run) for run in "".join("|" if stem in headline else "x" for stem in stems).split("|")]
    return [
        *(math.sqrt(length) for length in (max(stretches), stretches[0], stretches[-1])),
        len(headline.intersection(stems[:5])),
        math.sqrt(len(headline.difference(stems))),
        math.sqrt(len(headline)),
    ]


def _details(text: str, headline: str) -> list[float]:
    """Counts the numbers, the names and the plain words that the headline lacks."""
    known = set(stems_of(headline))
    numbers = set(_NUMBER.findall(text)) - set(_NUMBER.findall(headline))
    names = [name for name in _NAME.findall(text) if not known.intersection(stems_of(name))]
    return [min(len(numbers), 2), min(len(names), 3), math.log1p(len(_plain_stems(text) - known))]


def _echoes(text: str, headline: str) -> list[float]:
    """Any sentence on the subject has the headline's names. A retelling also has its plain words, and both its ends."""
    own, known, plain = stems_of(text), stems_of(headline), _plain_stems(text)
    shared = set(own).intersection(known)
    return [
        math.sqrt(len(shared & plain)),
        math.sqrt(len(shared - plain)),
        len(set(known[:2]).intersection(own[:6])),
        len(shared.intersection(known[-2:])),
        not shared,
    ]


def _plain_stems(text: str) -> set[str]:
    return set(stems_of(" ".join(word for word in text.split() if word.islower())))
