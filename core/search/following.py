"""Finds the stories that match what a member follows, and writes their message."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import regex
from sqlalchemy import Connection

from core.digest.snapshot import OVERLAP, RETOLD_WITHIN
from core.digest.watchlist import Watchlist, load_watchlist
from core.domain.chat import Bold, ChannelName, Command, Line, Message
from core.domain.desk import Desk
from core.domain.english import counted, listed, quoted
from core.domain.mutes import Mutes
from core.domain.phrases import author_key, phrase_pattern
from core.domain.story import NO_VECTOR, Story
from core.events.grouping import group_events
from core.events.turns import unseen_events
from core.inference.serving import Models
from core.ranking.prior import voices_of
from core.search.lines import event_line, length_of
from core.search.ranking import Query, words_of
from core.store.desk import steering
from core.store.news import stories
from core.store.news.archive import Votes
from models.events.model import event_model
from models.events.terms import NAME
from models.reader.labels import JUNK_KINDS
from models.sentiment.labels import OFF_TOPIC

MOST_SENT = 5
LONGEST_COVER = timedelta(days=7)
MOST_SHARES = 15_000
MOST_MATCHES = 60  # of one follow's new stories, and of its earlier ones
LONGEST_ACRONYM = 4
# A story that lacks a topic's very words needs this cosine with it, and one this near to that of the closest story.
ON_TOPIC, NEAR_THE_CLOSEST = 0.48, 0.25


class RecentNews:
    """Holds a desk's recent stories, and tries each follow on them once however many members have it."""

    def __init__(self, models: Models, found: Sequence[Story], watchlist: Watchlist) -> None:
        self._models, self._watchlist = models, watchlist
        self._stories = list(found)
        self._vectors = np.array([story.vector for story in found]).reshape(-1, len(NO_VECTOR))
        self._texts = [" | ".join([words_of(story), *(share.account for share in story.shares)]) for story in found]
        self._matches: dict[str, dict[Story, float]] = {}

    def matching(self, text: str) -> dict[Story, float]:
        """Returns the stories that match, each with how well."""
        if text not in self._matches:
            query = Query.read(self._models, text)
            cosines = self._vectors @ query.vector
            matches = ((self._stories[row], float(cosines[row])) for row in self._rows(text, query, cosines))
            self._matches[text] = {story: fit + story.significance for story, fit in matches}
        return self._matches[text]

    def events_for(self, texts: Sequence[str], since: datetime) -> list[tuple[Story, str]]:
        """Returns the events that are news since then, with the follow that each matches. The follows take turns."""
        new: dict[Story, str] = {}
        earlier: set[Story] = set()
        for text in texts:
            fits = self.matching(text)
            best = sorted(fits, key=fits.__getitem__, reverse=True)
            before = [story for story in best if (story.seen_at or since) <= since]
            earlier.update(before[:MOST_MATCHES])
            for story in [story for story in best if (story.seen_at or since) > since][:MOST_MATCHES]:
                new.setdefault(story, text)
        events = unseen_events(group_events(list(new)), group_events(sorted(earlier, key=lambda story: story.id)))
        text_of = {story.id: text for story, text in new.items()}
        fit_of = {story.id: self.matching(text)[story] for story, text in new.items()}
        events.sort(key=lambda event: fit_of[event.id] + 0.05 * np.log2(voices_of(event)), reverse=True)
        turn_of = {
            event: turn for text in texts for turn, event in enumerate(e for e in events if text_of[e.id] == text)
        }
        return [(event, text_of[event.id]) for event in sorted(events, key=turn_of.__getitem__)]

    def _rows(self, text: str, query: Query, cosines: np.ndarray) -> list[int]:
        if company := next((each for each in self._watchlist.companies if each.answers_to(text)), None):
            # The watchlist knows a company's other names, and tells it from its namesakes.
            labels = (each for each in self._watchlist.labels if each.watch_id == company.id)
            about = {each.story_id for each in labels if each.label != OFF_TOPIC}
            return [row for row, story in enumerate(self._stories) if story.id in about]
        exact = _pattern(text.strip('" '))
        rows = {row for row, words in enumerate(self._texts) if exact.search(words)}
        author = author_key(text)
        rows.update(row for row, story in enumerate(self._stories) if author in map(author_key, story.authors))
        lexicon = event_model().lexicon
        names = [token.word for token in lexicon.tokens(text) if lexicon.usage(token.term).capital > NAME]
        # A name is never matched by meaning, which would bring a company's rivals and an author's colleagues.
        if not (query.phrases or query.is_name or (text.istitle() and (names or " " not in text))):
            needed = [_pattern(name) for name in names if name and not name.isupper()]
            near = np.flatnonzero(cosines >= max(ON_TOPIC, cosines.max(initial=0) - NEAR_THE_CLOSEST)).tolist()
            rows.update(row for row in near if all(name.search(self._texts[row]) for name in needed))
        return sorted(rows)


def load_recent_news(connection: Connection, models: Models, desk: Desk, since: datetime, now: datetime) -> RecentNews:
    """Loads the days before `since` too, since a new telling of their events is no news."""
    start = max(since, now - LONGEST_COVER) - RETOLD_WITHIN - OVERLAP
    mutes = Mutes(steering.mutes_of(connection, desk.id))
    # A story that a second source brings later is no more recent for that.
    first_seen = {each.id: each.seen_at for each in stories.texts_since(connection, desk.id, start)}
    wanted = [
        replace(story, seen_at=first_seen.get(story.id, story.seen_at))
        for story in stories.seen_since(connection, desk.id, start, MOST_SHARES, models.reader_identity())
        # Otherwise any member could send any link to the followers.
        if not story.from_members and story.kind not in JUNK_KINDS and not mutes.hiding(story)
    ]
    return RecentNews(models, wanted, load_watchlist(connection, desk, start))


def write_message(desk: Desk, events: Sequence[tuple[Story, str]], now: datetime, room: int) -> Message:
    """Writes one message, since the first of two might be sent again when the second fails."""
    for count in range(min(MOST_SENT, len(events)), 0, -1):
        sent = events[:count]
        topics = listed([quoted(text.strip('"“”'), 40) for text in dict.fromkeys(text for _, text in sent)])
        more = f"{counted(len(events) - count, 'more story', 'more stories')} matched. " if events[count:] else ""
        lines: list[Line] = [
            [Bold(f"New on {topics}"), " from ", ChannelName(desk.place.channel)],
            *(event_line(event, event, Votes(), desk, now) for event, _ in sent),
            [f"{more}To stop these, write ", Command("newsdesk unfollow all"), " in that channel."],
        ]
        if length_of(lines) <= room:
            break
    return Message(lines)


def _pattern(text: str) -> regex.Pattern[str]:
    """Matches in any case, except that capitals on a single word tell Shell from a shell, and WHO from who."""
    pattern = phrase_pattern(text, plural=True)
    if text.isupper() and len(text) <= LONGEST_ACRONYM:
        return regex.compile(pattern)
    capital = r"(?=\p{Lu})" if " " not in text and text[0].isupper() else ""
    return regex.compile(f"{capital}(?i:{pattern})")
