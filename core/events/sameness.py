"""Finds the stories that are certainly one, since they have one link or the same words. No model is needed for that."""

import re
from collections.abc import Sequence
from datetime import timedelta
from functools import lru_cache

from core.domain.story import Story
from core.events.publishers import publisher_of
from models.events.contrast import DATE, contrast, unmatched
from models.events.model import event_model
from models.events.neighbours import WINDOW_HOURS
from models.events.terms import COMMON, NAME, Terms, Token

WINDOW = timedelta(hours=WINDOW_HOURS)

_EDITION = timedelta(hours=16)  # A recurring headline that is further from its twin belongs to another day.
_SHORT = 5  # A headline with fewer terms of substance may recur.
_RARE = 0.0003  # the share of stories that have a term
_RELATED = 0.45  # a cosine
_SHARED_TERMS = 0.4  # the share of a headline's terms that an edit keeps

_LABELS = re.compile(r"^(?:Show|Ask|Tell|Launch) HN: |(?: *(?:\((?:19|20)\d\d\)|\[(?:pdf|video|audio|slides)\]))+$")
_WORD = re.compile(r"(?:(?<!\S)[-−+](?=\d))?\d+(?:\.\d+)*|[^\W\d_]+[+#]*")
_UNSPACED_UNIT = re.compile(r"(?=([\u0e00-\ud7af]{2})).|([^\s\u0e00-\ud7af]+)")
_OUTLET = re.compile(r" [-–—|·] (?:The )?([^-–—|·]{2,40})$")


def bare_headline(story: Story) -> str:
    """Drops the publisher's name, with which pages and aggregators end a headline."""
    if tail := _OUTLET.search(story.headline[-60:]):
        name = _words(tail[1]).replace(" ", "")
        known = _words(" ".join([story.domain, *(share.source for share in story.shares)])).replace(" ", "")
        if len(name) > 2 and name.isalpha() and name in known:
            return story.headline.removesuffix(tail[0])
    return story.headline


def wording(story: Story) -> str:
    """Is equal for headlines that differ only in case, punctuation and labels."""
    return _words(bare_headline(story))


def same_page(a: Story, b: Story) -> bool:
    """Tells whether two stories have one link, which has not been reused for other news."""
    if not a.link_key or a.link_key != b.link_key:
        return False
    if _is_paper(a) or a.dated_at == b.dated_at or a.from_members or b.from_members:
        return True
    # Another source's title for a page is no sign that the page has changed, until days have passed.
    could_have_changed = share_a_source(a, b) or abs(a.dated_at - b.dated_at) > WINDOW
    return not (could_have_changed and _tell_other_news(a, b))


def on_page(story: Story, known: Sequence[Story]) -> bool:
    """Tells whether a story is the page that some stories with its link were.

    A third source's title for a "/today" page must not tie two of its days together, so a source's own word wins.
    """
    own = [other for other in known if share_a_source(story, other)]
    return any(same_page(story, other) for other in own or known)


def is_copy(a: Story, b: Story) -> bool:
    """Tells whether two links with the same `wording` are one story, and not two of a series or of a kind."""
    apart = abs(a.dated_at - b.dated_at)
    if apart > WINDOW or are_distinct(a, b):
        return False
    if not (a.english and b.english):
        return len(_units(a)) >= 3 and (apart <= _EDITION or publisher_of(a) != publisher_of(b))
    one, other = _terms(a), _terms(b)
    substance = _substance(one)
    if len(substance) < _SHORT - 1 and not all(any(map(_is_specific, terms.headline)) for terms in (one, other)):
        return False
    if a.headline != b.headline and _editions_differ(one, other):  # A year in brackets is no part of the wording.
        return False
    if publisher_of(a) == publisher_of(b) != "":
        return _is_reposted(a, b, substance)
    return apart <= _EDITION or len(substance) >= _SHORT or any(token.figure for token in substance)


def _is_reposted(a: Story, b: Story, substance: list[Token]) -> bool:
    """Tells one publisher's story under a second link from the next of its templated notices."""
    one_edition = abs(a.dated_at - b.dated_at) <= _EDITION
    if a.summary and a.summary == b.summary:
        return one_edition or len(substance) >= _SHORT
    if a.summary and b.summary:  # Where a notice's headline is a template, its summary says which notice it is.
        lexicon = event_model().lexicon
        return one_edition and not contrast(lexicon, lexicon.terms(a.summary, ""), lexicon.terms(b.summary, ""))
    return one_edition and not share_a_source(a, b)


def are_distinct(a: Story, b: Story) -> bool:
    """Tells whether their own source sets two stories apart: as two papers, or as two items on one page."""
    if a.link_key == b.link_key:
        return bool(a.link_key)
    if _is_paper(a) and _is_paper(b):
        return True
    page, other_page = a.link_key.partition(" ")[0], b.link_key.partition(" ")[0]
    return page == other_page and share_a_source(a, b)


def share_a_source(a: Story, b: Story) -> bool:
    """Two members of Hacker News who submit one link count as two sources."""
    ours = {(share.source_id, share.account, not share.source_id and share.source) for share in a.shares}
    return any((share.source_id, share.account, not share.source_id and share.source) in ours for share in b.shares)


def _tell_other_news(a: Story, b: Story) -> bool:
    """Tells a page that now holds other news from one whose headline was edited."""
    if wording(a) == wording(b):
        return False
    one, other = _terms(a), _terms(b)
    if _editions_differ(one, other):
        return True
    if abs(a.dated_at - b.dated_at) > WINDOW and contrast(event_model().lexicon, one, other):
        return True
    (label, colon, rest), (other_label, _, other_rest) = a.headline.partition(": "), b.headline.partition(": ")
    if colon and label == other_label and not any(map(_is_specific, event_model().lexicon.tokens(label))):
        lexicon = event_model().lexicon  # "Morning briefing: …"
        return not _overlap(*({t.term for t in _substance(lexicon.terms(text, ""))} for text in (rest, other_rest)))
    if not (a.english and b.english):
        return not _overlap(set(_units(a)), set(_units(b)))
    ours, theirs = ({token.term for token in _substance(terms)} for terms in (one, other))
    return float(a.vector @ b.vector) < _RELATED and not _overlap(ours, theirs)


def _editions_differ(one: Terms, other: Terms) -> bool:
    """Another version, number in a series or date is a new edition. Another count, as of casualties, is an edit."""
    answers = event_model().lexicon.answers
    dates, other_dates = (
        {answer for term in terms.in_headline for answer in answers.get(term, ()) if answer.startswith(DATE)}
        for terms in (one, other)
    )
    if dates - other_dates and other_dates - dates:
        return True
    ours, theirs = ([token.figure for token in terms.headline if token.figure] for terms in (one, other))
    changed, other_changed = unmatched(ours, theirs), unmatched(theirs, ours)
    if not (changed and other_changed):
        return False
    versioned = any("." in figure.text and not figure.amount for figure in changed + other_changed)
    dated = bool(dates) or any(figure.kind == "year" for figure in ours)
    numbered = all(terms.headline[-1].figure for terms in (one, other)) and len(_substance(one)) < _SHORT - 1
    return versioned or dated or numbered


def _terms(story: Story) -> Terms:
    return event_model().lexicon.terms(bare_headline(story), "")


def _substance(terms: Terms) -> list[Token]:
    usage = event_model().lexicon.usage
    return [
        token for token in terms.headline if token.figure or usage(token.term).share < COMMON or _is_specific(token)
    ]


def _is_specific(token: Token) -> bool:
    """Unrelated sources call their posts "Links" or "Release 2.0", but not by one name or one rare word."""
    lexicon = event_model().lexicon
    usage = lexicon.usage(token.term)
    named = token.word.isupper() or (usage.capital > NAME and not token.word.islower())
    return len(token.word) > 1 and token.term not in lexicon.answers and (named or usage.share < _RARE)


def _overlap(one: set[str], other: set[str]) -> bool:
    return len(one & other) >= _SHARED_TERMS * min(len(one), len(other))


def _units(story: Story) -> list[str]:
    """Returns words, or overlapping pairs of characters in scripts that have no spaces."""
    return [pair or word for pair, word in _UNSPACED_UNIT.findall(wording(story))]


def _is_paper(story: Story) -> bool:
    return story.link_key.startswith("arxiv.org/abs/")


@lru_cache(maxsize=16_384)
def _words(text: str) -> str:
    return " ".join(_WORD.findall(_LABELS.sub("", text).casefold()))
