"""What two stories' headlines say about whether they are one story."""

import re
from datetime import timedelta

from core.stories import Story
from models.conflicts import CALENDAR, Claims, conflict
from models.events import MARKET_WRAP, Telling, event_model
from models.wording import stems_of, wording_key

WINDOW = timedelta(days=3)
MIN_COSINE = 0.68  # The model was fitted on pairs at least this close.
SAME = 0.8  # the chance from which two headlines merge

_EDITION = timedelta(hours=16)  # A recurring headline that is further from its twin belongs to another day.
_RECURRING = stems_of(
    "daily weekly monthly today week weekend morning evening links thread discussion roundup digest newsletter "
    "briefing recap edition wrap"
)
_GENERIC = (
    _RECURRING
    | CALENDAR
    | stems_of(
        "news notes update release version issue episode changelog untitled home page post open general question "
        "new latest top stories headlines reading list assorted hello world welcome comments patch bug fix security"
    )
)


class Judge:
    """Remembers the headlines that it has read, so it should last no longer than one merge."""

    def __init__(self) -> None:
        self._tellings: dict[Story, Telling] = {}

    def chance(self, a: Story, b: Story) -> float:
        """That the headlines report one event, given that they came within days. 0 if they cannot."""
        same_words = wording_key(a.headline) == wording_key(b.headline)
        if not (a.english and b.english):
            key = wording_key(a.headline)
            return float(same_words and (key.count(" ") >= 2 or sum(letter > "\u0e00" for letter in key) >= 6))
        if self.conflict(a, b):
            return 0.0
        one, other = self._read(a), self._read(b)
        if _is_generic(one.claims) or _is_generic(other.claims):
            return 0.0
        if abs(a.dated_at - b.dated_at) > _EDITION and _recurs(one) and _recurs(other):
            return 0.0
        return 1.0 if same_words else event_model().chance(one, other)

    def conflict(self, a: Story, b: Story) -> str | None:
        return conflict(self._read(a).claims, self._read(b).claims) if a.headline != b.headline else None

    def really_differ(self, a: Story, b: Story) -> bool:
        """For one link: whether the page now holds other news, as against the same under an edited headline."""
        if wording_key(a.headline) == wording_key(b.headline):
            return False
        one, other = self._read(a).claims, self._read(b).claims
        if _editions_differ(one, other) or (abs(a.dated_at - b.dated_at) > WINDOW and self.conflict(a, b) == "figures"):
            return True
        (label, _, rest), (other_label, _, other_rest) = a.headline.partition(": "), b.headline.partition(": ")
        if label == other_label and not _RECURRING.isdisjoint(stems_of(label)):  # "Morning briefing: …"
            return not _overlap(rest, other_rest)
        close = a.english and b.english and float(a.vector @ b.vector) > 0.5
        return not close and not _overlap(a.headline, b.headline)

    def _read(self, story: Story) -> Telling:
        if story not in self._tellings:
            self._tellings[story] = event_model().read(story.headline, story.vector)
        return self._tellings[story]


def _is_generic(claims: Claims) -> bool:
    """Unrelated sources call their posts "Links", "Release 2.0" or "On writing"."""
    specific = claims.rarities.keys() - _GENERIC
    return not specific or (len(claims.rarities) < 3 and specific.isdisjoint(claims.names) and claims.information < 1.2)


def _recurs(telling: Telling) -> bool:
    recurring = (
        not _RECURRING.isdisjoint(telling.claims.rarities) and len(telling.claims.rarities.keys() - _GENERIC) < 4
    )
    wrap = MARKET_WRAP.search(telling.headline) and len(telling.claims.rarities) < 6
    return bool(recurring or wrap) and not telling.claims.wording.figures


def _editions_differ(a: Claims, b: Claims) -> bool:
    """Another version or date is a new edition. Another count, as of casualties, is an update."""
    only_a, only_b = a.figures_beyond(b), b.figures_beyond(a)
    days_a, days_b = CALENDAR & a.rarities.keys(), CALENDAR & b.rarities.keys()
    if days_a - days_b and days_b - days_a:
        return True
    numbered = any(
        not (_RECURRING | CALENDAR).isdisjoint(c.rarities) or not c.rarities.keys() - _GENERIC for c in (a, b)
    )
    versioned = any("." in figure.text and not figure.amount for figure in only_a + only_b) and not a.beyond(b)
    return bool(only_a and only_b) and (versioned or (numbered and not a.beyond(b)))


def _overlap(one: str, other: str) -> bool:
    """By the words of substance, or by pairs of characters in scripts that have no spaces."""
    parts = [stems_of(" ".join(re.findall(r"[\u0e00-\ud7af]{1,2}|\w+", wording_key(text)))) for text in (one, other)]
    return len(parts[0] & parts[1]) >= 0.4 * min(map(len, parts))
