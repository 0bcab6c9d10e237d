"""Finds the one difference that makes two alike headlines two events: a figure, a name, an outcome, or who did what.

Such pairs are too rare in real news for the pair model to learn them, and too costly to get wrong.
"""

from collections.abc import Sequence
from itertools import permutations, product
from typing import Literal

from models.events.figures import Figure
from models.events.terms import COMMON, NAME, Lexicon, Terms, Token

Contrast = Literal["figure", "name", "outcome", "roles"]

MARK = "mark"  # An answer to this question, such as "beta" or "not", also contrasts with having none.
DATE = "date"
_RECIPROCAL = {"and", "with", "vs", "or", "versus"}


class ComparedHeadline:
    """Holds one headline as it compares with another story."""

    def __init__(self, lexicon: Lexicon, own: Terms, other: Terms) -> None:
        self.lexicon = lexicon
        self.tokens = [token for token in own.headline if self._is_content(token)]
        self.bare = own.anywhere == own.in_headline
        self.unshared = [token for token in self.tokens if token.term not in other.in_headline]
        self.missing = [at for at, token in enumerate(self.tokens) if not _mentions(other, token)]
        self.answers = {answer for token in self.tokens for answer in self.answers_of(token)}
        # Capitals tell names only where other words go without.
        self._sentence_case = any(token.word.islower() and len(token.word) > 3 for token in self.tokens)

    def answers_of(self, token: Token) -> Sequence[str]:
        return self.lexicon.answers.get(token.term, ())

    def outcomes(self) -> list[tuple[int, Sequence[str]]]:
        return [(at, answers) for at, token in enumerate(self.tokens) if (answers := self.answers_of(token))]

    def neighbours(self, at: int) -> set[tuple[int, str]]:
        terms = ["^", *(token.term for token in self.tokens), "$"]
        return {(-1, terms[at]), (1, terms[at + 2])}

    def is_name(self, at: int) -> bool:
        token = self.tokens[at]
        if not token.word or self.answers_of(token):
            return False
        capital = self.lexicon.usage(token.term).capital
        if token.word.islower():
            return capital > 0.9
        return capital > NAME or (at > 0 and (self._sentence_case or token.word.isupper()))

    def _is_content(self, token: Token) -> bool:
        usage = self.lexicon.usage(token.term)
        named = usage.capital > NAME and not token.word.islower()
        return bool(usage.share < COMMON or named or token.figure or self.answers_of(token))


def contrast(lexicon: Lexicon, one: Terms, other: Terms) -> Contrast | None:
    a, b = ComparedHeadline(lexicon, one, other), ComparedHeadline(lexicon, other, one)
    if _figures_differ(a, b):
        return "figure"
    if _outcomes_differ(a, b) or _is_marked(a, b) or _is_marked(b, a):
        return "outcome"
    if _names_differ(a, b):
        return "name"
    return "roles" if _roles_swapped(a, one, other) else None


def unmatched(figures: Sequence[Figure], others: Sequence[Figure]) -> list[Figure]:
    """Matches figures one to one, or 2025-03-03 would hold nothing that 2025-03-04 lacks."""
    left = list(figures)
    for figure in others:
        if twin := next(filter(figure.agrees_with, left), None):
            left.remove(twin)
    return left


def _mentions(terms: Terms, token: Token) -> bool:
    if token.figure:
        return any(map(token.figure.agrees_with, terms.figures))
    if token.term in terms.anywhere:
        return True
    # These find Fed in Federal, Postgres in PostgreSQL, and the ECB in its full name.
    words = [other.word for other in terms.headline if other.word[:1].isupper()]
    if any(min(len(word), len(token.word)) > 2 and _one_starts_other(word, token.word) for word in words):
        return True
    return len(token.word) > 1 and token.word.isupper() and token.word in "".join(word[0] for word in words)


def _one_starts_other(one: str, other: str) -> bool:
    return one.lower().startswith(other.lower()) or other.lower().startswith(one.lower())


def _otherwise_alike(a: ComparedHeadline, b: ComparedHeadline, in_question: int, slack: float = 0.25) -> bool:
    """Tells whether the headlines differ in little but the terms in question. `slack` is a share of all their terms."""
    return len(a.unshared) + len(b.unshared) - in_question <= slack * (len(a.tokens) + len(b.tokens) - in_question)


def _same_place(a: ComparedHeadline, x: int, b: ComparedHeadline, y: int) -> bool:
    return any(term not in "^$" for _, term in a.neighbours(x) & b.neighbours(y))


def _figures_differ(a: ComparedHeadline, b: ComparedHeadline) -> bool:
    one, other = ([token.figure for token in side.tokens if token.figure] for side in (a, b))
    kinds = {figure.kind for figure in unmatched(one, other)} & {figure.kind for figure in unmatched(other, one)}
    if not kinds or _otherwise_alike(a, b, 2):
        return bool(kinds)
    return any(
        _same_place(a, x, b, y)
        for x, y in product(a.missing, b.missing)
        if (first := a.tokens[x].figure) and (second := b.tokens[y].figure) and first.kind == second.kind
    )


def _outcomes_differ(a: ComparedHeadline, b: ComparedHeadline) -> bool:
    for (x, first), (y, second) in product(a.outcomes(), b.outcomes()):
        if not _opposed(first, second):
            continue
        if b.answers.isdisjoint(first) and a.answers.isdisjoint(second):
            # With no summary to show that they agree on the rest, opposite words are all there is to go by.
            if a.bare and b.bare:
                return True
            if _otherwise_alike(a, b, 2, 0.6 if _same_place(a, x, b, y) else 0.35):
                return True
        # "Shares rise as sales fall" has the same answers as its reverse, but for other subjects.
        elif _same_place(a, x, b, y) and _otherwise_alike(a, b, 0):
            return True
    return False


def _is_marked(side: ComparedHeadline, other: ComparedHeadline) -> bool:
    for at, answers in side.outcomes():
        if at in side.missing and any(answer.startswith(MARK) and answer not in other.answers for answer in answers):
            numbered = at + 1 in side.missing and side.tokens[at + 1].figure is not None
            after_version = at > 0 and at - 1 not in side.missing and side.tokens[at - 1].figure is not None
            if _otherwise_alike(side, other, 1 + numbered, 0.5 if after_version else 0.2):
                return True
    return False


def _opposed(one: Sequence[str], other: Sequence[str]) -> bool:
    if not (one and other and set(one).isdisjoint(other)):
        return False
    return not {answer.partition(":")[0] for answer in one}.isdisjoint(answer.partition(":")[0] for answer in other)


def _names_differ(a: ComparedHeadline, b: ComparedHeadline) -> bool:
    ours, theirs = ([at for at in side.missing if side.is_name(at)] for side in (a, b))
    if ours and theirs:
        aligned = any(_same_place(a, x, b, y) for x, y in product(ours, theirs))
        if aligned or len(ours) == len(theirs):
            return _otherwise_alike(a, b, 2 * min(len(ours), len(theirs), 2), 0.3 if aligned else 0.1)
    # Target cuts its forecast, and Gap cuts its own: a first word has a capital whether it is a name or not.
    return a.missing[:1] == b.missing[:1] == [0] and [t.term for t in a.tokens[1:3]] == [t.term for t in b.tokens[1:3]]


def _roles_swapped(a: ComparedHeadline, one: Terms, other: Terms) -> bool:
    """Tells "Acme sues Globex" from "Globex sues Acme", and "from Go to Rust" from "from Rust to Go"."""
    ours, theirs = ([token.term for token in terms.headline] for terms in (one, other))
    names = [token.term for at, token in enumerate(a.tokens) if a.is_name(at) and token.term in other.in_headline]
    for first, second in permutations(names[:6], 2):
        between = ours[ours.index(first) + 1 : ours.index(second)]
        mirrored = theirs[theirs.index(second) + 1 : theirs.index(first)]
        if between and between == mirrored and _RECIPROCAL.isdisjoint(between):
            return True
    return False
