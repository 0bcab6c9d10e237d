"""Writes an event as one line, for a message that lists several."""

from collections.abc import Sequence
from datetime import datetime
from string import punctuation
from urllib.parse import quote

from core.domain.chat import Line, Link, Span
from core.domain.desk import Desk
from core.domain.english import counted
from core.domain.period import short_date
from core.domain.story import Story
from core.events.publishers import outlets_of
from core.store.news.archive import Votes

LONGEST_HEADLINE = 120


def headline_of(story: Story) -> Span:
    headline = story.headline
    if len(headline) > LONGEST_HEADLINE:
        headline = f"{headline[:LONGEST_HEADLINE].rsplit(maxsplit=1)[0]}…"
    return Link(headline, story.url) if story.url else headline


def day_of(moment: datetime, desk: Desk, now: datetime) -> str:
    return short_date(desk.schedule.local(moment).date(), desk.schedule.local(now).date())


def event_line(story: Story, event: Story, votes: Votes, desk: Desk, now: datetime, notes: Sequence[str] = ()) -> Line:
    """Links to one telling, and says who told the event, when, and how the desk voted on it."""
    others = len(outlets_of(event)) - 1
    origin = story.publisher + (f" and {counted(others, 'more outlet')}" if others > 0 else "")
    if story.from_members:
        origin += ", with a colleague's headline" if story.typed else " via a colleague"
    thumbs = " ".join(f"{emoji} {count}" for emoji, count in zip("👍👎", votes, strict=True) if count)
    details = filter(None, [origin, day_of(story.dated_at, desk, now), *notes, thumbs])
    return ["• ", headline_of(story), *(f" · {detail}" for detail in details)]


def length_of(lines: Sequence[Line]) -> int:
    """Estimates how long the lines are once a platform has marked them up, and errs on the long side."""
    spans = [span for line in lines for span in line]
    texts = "".join(span if isinstance(span, str) else getattr(span, "text", "0" * 20) for span in spans)
    links = sum(len(quote(span.url, safe=punctuation)) + 12 for span in spans if isinstance(span, Link))
    marks = sum(character in "\\*_~`|<>[]#@" or ord(character) > 0xFFFF for character in texts)
    return len(texts) + links + marks + 6 * len(lines)
