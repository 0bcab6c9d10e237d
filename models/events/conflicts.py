"""Differences that make two headlines two events, however alike they sound to the encoder."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from models.events.wording import Figure, Wording, read_wording, stem, stems_of

_DAYS_AND_MONTHS = """monday | tuesday | wednesday | thursday | friday | saturday | sunday
january jan | february feb | march | april apr | june | july | august aug | september sept sep | october oct \
| november nov | december dec"""
CALENDAR = stems_of(_DAYS_AND_MONTHS.replace("|", " "))

# Each line is one question, and its answers exclude one another.
_QUESTIONS = """
up rise rose gain jump surge soar climb rally raise hike lift boost increase grow grew growth higher high upgrade \
rebound strong stronger strengthen expand accelerate improve bullish faster above more best | down fall fell drop \
slide slid slip sink sank plunge tumble slump decline dip cut lower low slash reduce decrease shrink shrank downgrade \
crash weak weaker weaken slow slower worsen bearish below less fewer worst | hold held keep kept unchanged steady flat \
maintain affirm pause
beat top exceed | miss lag trail | meet match
profit surplus | loss deficit
win won victory | lose lost defeat
approve approval allow clear accept pass grant uphold upheld legalize authorize back support agree | reject block ban \
deny refuse veto oppose overturn revoke dismiss fail
succeed success successful successfully | fail failure
confirm admit | deny
buy bought acquire purchase | sell sold sale divest
hire hiring appoint join | fire oust resign quit leave exit
add enable adopt introduce | remove drop disable deprecate abandon
start begin launch open resume reopen restore restart | end stop halt suspend close shut cancel delay postpone pause
guilty convict | acquit innocent
sue | settle
safe secure good | unsafe insecure dangerous bad harmful
legal lawful constitutional | illegal unlawful unconstitutional
import | export
before | after
remain stay | resign quit leave
beginner basic | advanced
propose | final
pro advantage | con disadvantage
encode encrypt | decode decrypt
north | south | east | west
men man | women woman
"""
_SYNONYMS = """
estimate forecast expectation consensus outlook guidance
revenue sales
earnings profit results
deal agreement
die dead death passes
job staff employee worker workforce
buy bought acquire acquisition purchase takeover
sue lawsuit suit
hack hacker breach cyberattack
outage offline
ceo chief boss head
fine penalty
probe investigate investigation
"""
# "Widget 2.0" says as much as "Widget 2.0 is out".
_ANNOUNCING = stems_of("release launch unveil announce introduce debut ship out available here arrive reveal new")
_NEGATIONS = stems_of("not no never deny false")
# One of these sets a story apart from one without it: the beta from the release, the reply from the essay.
_STAGES = stems_of("alpha beta rc preview re reply rebuttal")
_VARIANT = re.compile(r"\d[a-z]? (Pro|Max|[Mm]ini|Turbo|Ultra|Plus|Lite|Flash)\b")
_SEQUEL = re.compile(r"\b(?:part|pt|episode|ep|chapter|day|lesson)\W*(?!0?1\b)(?:\d+|two|three|four|ii+|iv)\b", re.I)

_ANSWERS: dict[str, list[tuple[int, int]]] = {}
for _question, _line in enumerate((_QUESTIONS + _DAYS_AND_MONTHS).splitlines()):
    for _answer, _words in enumerate(_line.split("|")):
        for _stem in stems_of(_words):
            _ANSWERS.setdefault(_stem, []).append((_question, _answer))
_MEANINGS = {stem(word): line for line in _SYNONYMS.strip().splitlines() for word in line.split()}

Lexicon = Mapping[str, Sequence[float]]  # a stem's rarity, and how often it has a capital in mid-sentence
UNKNOWN = (1.0, 0.5)


@dataclass(frozen=True, slots=True)
class Claims:
    """What a headline says, ready to be compared."""

    wording: Wording
    rarities: dict[str, float]  # by stem
    information: float  # their sum
    names: frozenset[str]
    answers: frozenset[tuple[int, int]]
    meanings: frozenset[str | None]
    letters: str  # with no spaces, in which "Open AI" and "OpenAI" are one
    long_stems: tuple[str, ...]
    initials: str
    marks: frozenset[str]  # of a stage, a sequel or a product's variant

    def mentions(self, stem: str) -> bool:
        if stem in self.rarities or (len(stem) > 3 and stem in self.letters):
            return True
        # Postgres and PostgreSQL, Russia and Russian; the SEC and its full name.
        return stem.startswith(self.long_stems) or (len(stem) > 1 and stem in self.initials)

    def beyond(self, other: "Claims") -> list[str]:
        """The stems that `other` has neither in this form nor in another word."""
        return [
            stem
            for stem in self.rarities
            if stem not in _ANNOUNCING
            and not other.mentions(stem)
            and _MEANINGS.get(stem) not in other.meanings
            and other.answers.isdisjoint(_ANSWERS.get(stem, ()))
        ]

    def names_beyond(self, other: "Claims") -> frozenset[str]:
        return frozenset(name for name in self.names if not other.mentions(name))

    def figures_beyond(self, other: "Claims") -> list[Figure]:
        """Matched one to one, or 2025-03-03 would hold nothing that 2025-03-04 lacks."""
        left = list(self.wording.figures)
        for figure in other.wording.figures:
            if twin := next(filter(figure.agrees_with, left), None):
                left.remove(twin)
        return left


def read_claims(headline: str, lexicon: Lexicon) -> Claims:
    wording = read_wording(headline)
    content = [(word, stem) for word, stem in zip(wording.words, wording.stems, strict=True) if stem]
    # Capitals tell names only where other words go without.
    telling = any(word.islower() and len(word) > 3 for word, _ in content)
    names = {
        stem
        for position, (word, stem) in enumerate(content)
        if lexicon.get(stem, UNKNOWN)[1] > (0.9 if word.islower() else 0.03 if telling and position else 0.3)
        or (position and word.isupper() and not headline.isupper())
    }
    rarities = {stem: lexicon.get(stem, UNKNOWN)[0] for _, stem in content}
    marks = rarities.keys() & _STAGES
    if _SEQUEL.search(headline):
        marks.add("sequel")
    marks.update(map(str.lower, _VARIANT.findall(headline)))
    return Claims(
        wording,
        rarities,
        sum(rarities.values()),
        frozenset(names),
        frozenset(answer for stem in rarities for answer in _ANSWERS.get(stem, ())),
        frozenset(_MEANINGS[stem] for stem in rarities if stem in _MEANINGS),
        "".join(wording.words).lower(),
        tuple(stem for stem in rarities if len(stem) > 4),
        "".join(word[0].lower() if word[0].isupper() else " " for word, _ in content),
        frozenset(marks),
    )


def conflict(a: Claims, b: Claims) -> str | None:
    if {figure.kind for figure in a.figures_beyond(b)} & {figure.kind for figure in b.figures_beyond(a)}:
        return "figures"
    if a.marks != b.marks:
        return "stage"
    if _outcomes_differ(a, b):
        return "outcome"
    if _NEGATIONS.isdisjoint(a.rarities) != _NEGATIONS.isdisjoint(b.rarities):
        return "negation"
    if _names_differ(a, b):
        return "names"
    if _subjects_differ(a, b):
        return "subject"
    return "roles" if _roles_swapped(a, b) else None


def _outcomes_differ(a: Claims, b: Claims) -> bool:
    if {question for question, _ in a.answers - b.answers} & {question for question, _ in b.answers - a.answers}:
        return True
    # "Shares rise as sales fall" has the same answers as "Shares fall as sales rise", but for other subjects.
    one, other = (
        {(subject, *answer) for subject, stem in pairwise(claims.rarities) for answer in _ANSWERS.get(stem, ())}
        for claims in (a, b)
    )
    return bool({said[:2] for said in one - other} & {said[:2] for said in other - one})


def _names_differ(a: Claims, b: Claims) -> bool:
    """Each has a name that the other lacks, in the same place or with no name in common. Others are mere detail."""
    only_a, only_b = a.names_beyond(b), b.names_beyond(a)
    if not (only_a and only_b):
        return False
    return only_a == a.names or only_b == b.names or not _neighbours(a, only_a).isdisjoint(_neighbours(b, only_b))


def _neighbours(claims: Claims, names: frozenset[str]) -> set[str]:
    pairs = pairwise(["^", *claims.rarities])
    return {after if before in names else before for before, after in pairs if before in names or after in names}


def _subjects_differ(a: Claims, b: Claims) -> bool:
    """Target cuts its forecast, and Gap cuts its own: a first word has a capital whether it is a name or not."""
    one, other = list(a.rarities), list(b.rarities)
    return len(one) > 1 and one[1:3] == other[1:3] and not (b.mentions(one[0]) or a.mentions(other[0]))


def _roles_swapped(a: Claims, b: Claims) -> bool:
    """Acme sues Globex and Globex sues Acme, or Go to Rust and Rust to Go."""
    one, other = ([word.lower() for word in claims.wording.words] for claims in (a, b))
    if ("by" in one) != ("by" in other):
        return False
    for first in a.names & b.names:
        for second in a.names & b.names:
            ahead, behind = a.wording.stems.index(first), a.wording.stems.index(second)
            between = one[ahead + 1 : behind]
            mirrored = other[b.wording.stems.index(second) + 1 : b.wording.stems.index(first)]
            if between and between == mirrored and not {"and", "with", "vs", "or", "versus"} & {*between}:
                return True
    return False
