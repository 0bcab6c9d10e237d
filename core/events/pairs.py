"""What two stories' headlines say about whether they are one story."""

import re
from collections.abc import Callable
from datetime import timedelta

from core.domain.story import Story
from models.events.conflicts import CALENDAR, Claims, conflict
from models.events.pairs import EventModel, Telling, event_model, pair_features
from models.events.wording import stems_of, wording_key

WINDOW = timedelta(days=3)
MIN_COSINE = 0.55  # The model was fitted on pairs at least this close.
SAME = 0.96  # the chance from which two headlines merge unaided

_OUTLET = re.compile(r" [-–—|·] (?:The )?([^-–—|·]{2,40})$")
_UNIT = re.compile(r"(?=([\u0e00-\ud7af]{2})).|([^\s\u0e00-\ud7af]+)")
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


class PairComparer:
    """Remembers the headlines that it has read, so it should last no longer than one merge."""

    def __init__(self, model: Callable[[], EventModel] = event_model) -> None:
        self._model = model  # Loaded only once two headlines must be compared.
        self._tellings: dict[Story, Telling] = {}
        self._keys: dict[Story, str] = {}

    def key(self, story: Story) -> str:
        """Equal for stories in the same words."""
        if story not in self._keys:
            self._keys[story] = wording_key(_without_outlet(story))
        return self._keys[story]

    def chance(self, a: Story, b: Story) -> float:
        """That the headlines report one event, given that they came within days. 0 if they cannot."""
        same_words = self.key(a) == self.key(b)
        if not (a.english and b.english):
            return float(same_words and len(_units(a.headline)) >= 3)
        if self.conflict(a, b):
            return 0.0
        one, other = self._read(a), self._read(b)
        if _is_generic(one.claims) or _is_generic(other.claims):
            return 0.0
        if abs(a.dated_at - b.dated_at) > _EDITION and _recurs(one) and _recurs(other):
            return 0.0
        return 1.0 if same_words else self._model().chance(self.features(a, b), a.vector + b.vector)

    def features(self, a: Story, b: Story) -> tuple[float, ...]:
        days_apart = abs(a.dated_at - b.dated_at) / timedelta(days=1)
        one_publisher = a.domain == b.domain != "" and share_source(a, b)
        return pair_features(self._read(a), self._read(b), days_apart, one_publisher)

    def conflict(self, a: Story, b: Story) -> str | None:
        return conflict(self._read(a).claims, self._read(b).claims) if a.headline != b.headline else None

    def really_differ(self, a: Story, b: Story) -> bool:
        """For one link: whether the page now holds other news, as against the same under an edited headline."""
        if self.key(a) == self.key(b):
            return False
        one, other = self._read(a).claims, self._read(b).claims
        too_late_for_an_edit = abs(a.dated_at - b.dated_at) > WINDOW and self.conflict(a, b) in ("figures", "outcome")
        if too_late_for_an_edit or _editions_differ(one, other):
            return True
        (label, _, rest), (other_label, _, other_rest) = a.headline.partition(": "), b.headline.partition(": ")
        if label == other_label and not _GENERIC.isdisjoint(stems_of(label)):  # "Morning briefing: …"
            return not _overlap(rest, other_rest)
        close = a.english and b.english and float(a.vector @ b.vector) > 0.5
        return not close and not _overlap(a.headline, b.headline)

    def _read(self, story: Story) -> Telling:
        if story not in self._tellings:
            self._tellings[story] = self._model().read(_without_outlet(story), story.vector)
        return self._tellings[story]


def share_source(a: Story, b: Story) -> bool:
    """Two members of Hacker News who submit one link are two sources."""
    return any(
        (x.source_id, x.source, x.account) == (y.source_id, y.source, y.account) for x in a.shares for y in b.shares
    )


def _without_outlet(story: Story) -> str:
    """Pages and aggregators end a headline with its publisher's name."""
    if tail := _OUTLET.search(story.headline):
        known = " ".join([story.domain, *(share.source for share in story.shares)])
        name, known = (wording_key(text).replace(" ", "") for text in (tail[1], known))
        if len(name) > 2 and name.isalpha() and name in known:
            return story.headline[: tail.start()]
    return story.headline


def _is_generic(claims: Claims) -> bool:
    """Unrelated sources call their posts "Links", "Release 2.0" or "On writing"."""
    specific = claims.rarities.keys() - _GENERIC
    plain = specific.isdisjoint(claims.names) and not claims.wording.figures
    return not specific or (plain and len(claims.rarities) < 3 and claims.information < 1.2)


def _recurs(telling: Telling) -> bool:
    recurring = (
        not _RECURRING.isdisjoint(telling.claims.rarities) and len(telling.claims.rarities.keys() - _GENERIC) < 4
    )
    wrap = telling.market_wrap and len(telling.claims.rarities) < 6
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
    versioned = any("." in figure.text and not figure.amount for figure in only_a + only_b)
    return bool(only_a and only_b) and (versioned or numbered) and not (a.beyond(b) and b.beyond(a))


def _overlap(one: str, other: str) -> bool:
    a, b = stems_of(" ".join(_units(one))), stems_of(" ".join(_units(other)))
    return len(a & b) >= 0.4 * min(len(a), len(b))


def _units(text: str) -> list[str]:
    """Words, or overlapping pairs of characters in scripts that have no spaces."""
    return [pair or word for pair, word in _UNIT.findall(wording_key(text))]
