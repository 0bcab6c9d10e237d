"""`search` finds the desk's stories again, whether it was shown them or not."""

import re
from dataclasses import dataclass
from typing import Self

from core.commands.arguments import link_in, unquoted
from core.commands.call import Call
from core.commands.command import Access, ChatCommand
from core.domain.chat import Bold, Command, Line, Message
from core.domain.command_spec import Option
from core.domain.english import quoted
from core.domain.links import link_key
from core.domain.period import Period, split_period
from core.events.grouping import group_events
from core.search import ranking
from core.search.lines import day_of, event_line
from core.search.ranking import GROUPED, Hit, Query
from core.store.desk import watchlist
from core.store.news import archive, stories
from core.store.retention import KEEP_STORIES

MOST_LISTED = 8

_LIKED = re.compile(r"^(?:(?:stories )?(?:we|i) )?liked\b(?: stories)?(?: about)?|\b(?:that )?(?:we |i )?liked$", re.I)
_LEAD_IN = re.compile(
    r"^(?:for )?(?:(?:(?:that|the|an?) )?(?:story|stories|articles?|news|piece|post|one|something) (?:about|on) )?",
    re.I,
)
_ARXIV_ID = re.compile(
    r"(?:arxiv[: ] ?)?([0-9]{4}\.[0-9]{4,5}|[a-z-]+(?:\.[a-z]{2})?/[0-9]{7})(?:v[0-9]+)?", re.IGNORECASE
)

SEARCH = ChatCommand(
    "newsdesk search",
    "Find this desk's stories again",
    Option("words", "What you remember; add “liked” or a period such as “last week”"),
    group="news",
    mistaken_for=["find", "lookup"],
)


@dataclass(frozen=True)
class Wanted:
    """Holds what a member asked for."""

    words: str
    period: Period | None = None
    liked: bool = False
    link: str | None = None

    @classmethod
    def read(cls, call: Call, text: str) -> Self:
        paper = _ARXIV_ID.fullmatch(text)
        if link := f"https://arxiv.org/abs/{paper[1]}" if paper else link_in(text):
            return cls(text, link=link)
        text, liked = _LIKED.subn("", text)
        text, period = split_period(text.strip(), call.desk.schedule, call.now)
        text, liked_within = _LIKED.subn("", text)
        words = _LEAD_IN.sub("", text.strip(" ,"))
        # Headlines seldom have a ticker.
        companies = call.services.db.read_now(watchlist.watched, call.desk.id)
        words = next((each.name for each in companies if words.lstrip("$") in each.tickers), words)
        return cls(words, period, bool(liked or liked_within))

    def __str__(self) -> str:
        about = f" on {quoted(unquoted(self.words), 60)}" if self.words else ""
        return f"{'liked ' if self.liked else ''}stories{about}{f', {self.period}' if self.period else ''}"


@SEARCH.form(
    "<words, liked or period>",
    "Finds stories by meaning and by name, shown or not; “quoted words” must match exactly",
    example="chip export ban last week",
    public_access=Access.EDITORS,
)
async def search(call: Call, text: str) -> Message:
    return await call.services.compute(_answer, call, text)


def find(call: Call, text: str) -> tuple[Wanted, list[Hit]]:
    """Returns what was understood, and the events that answer it. It blocks."""
    wanted = Wanted.read(call, text)
    hits = _hits(call, wanted)
    # "Last Week Tonight" only looks as if it had a period.
    if not hits and wanted.words and (wanted.period or wanted.liked) and (exact := _hits(call, Wanted(f'"{text}"'))):
        return Wanted(text), exact
    return wanted, hits


def _hits(call: Call, wanted: Wanted) -> list[Hit]:
    db, models, desk = call.services.db, call.services.models, call.desk
    reader = models.reader_identity()
    if wanted.link:
        linked = [story.id for story in db.read_now(stories.with_link, desk.id, link_key(wanted.link))]
        found = db.read_now(archive.load, desk, linked, call.now, reader)
        return [Hit(story, story) for story in sorted(found, key=lambda story: story.from_members)]
    liked = db.read_now(archive.liked, desk, wanted.period) if wanted.liked else None
    if wanted.words:
        return db.read_now(
            ranking.search, desk, Query.read(models, wanted.words), call.now, reader, wanted.period, liked
        )
    if liked is None:
        story_ids = db.read_now(archive.most_significant, desk.id, wanted.period, GROUPED)
    else:
        story_ids = liked[:GROUPED]
    return [Hit(event, event) for event in group_events(db.read_now(archive.load, desk, story_ids, call.now, reader))]


def _answer(call: Call, text: str) -> Message:
    desk = call.desk
    wanted, hits = find(call, text)
    if not hits:
        kept = f"This desk keeps its stories for {KEEP_STORIES.days} days, and posted or significant ones for a year. "
        return Message([[f"I found no {wanted}."], [kept, Command("newsdesk help search"), " has an example."]])
    listed = hits[:MOST_LISTED]
    record = call.services.db.read_now(archive.record_of, desk, [s.id for hit in listed for s in hit.event.tellings])
    title = str(wanted)
    lines: list[Line] = [[Bold(title[0].upper() + title[1:])]]
    for hit in listed:
        shown_at = record.first_shown(hit.event)
        fate = f"shown {day_of(shown_at, desk, call.now)}" if shown_at else "not shown"
        lines.append(event_line(hit.story, hit.event, record.votes_on(hit.event), desk, call.now, [fate]))
    if len(hits) > MOST_LISTED:
        lines.append(["There are more. Add a word, or a period such as “last week”."])
    return Message(lines)
