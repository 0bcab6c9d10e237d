"""Stories from invented outlets, as the shipped reader reads them."""

import itertools
from datetime import UTC, datetime, timedelta
from functools import cache

from core.domain.links import domain_of, link_key
from core.domain.story import Share, Story
from core.events.grouping import group_events
from core.events.turns import unseen_events
from models.language import is_english
from models.reader.reader import load_reader
from models.versions import SHIPPED_FOLDER

START = datetime(2025, 3, 3, 9, tzinfo=UTC)
NUMBERS = itertools.count(1)


@cache
def reading(headline, summary=""):
    found = load_reader(SHIPPED_FOLDER / "significance.safetensors").read([(headline, summary)])
    return found.vectors[0].numpy(), float(found.significance[0]), tuple(found.profiles[0].tolist())


def story(headline, url=None, source=None, days=0.0, vector=None, summary=""):
    number = next(NUMBERS)
    url = f"https://outlet{number}.example/story" if url is None else url
    own, significance, profile = reading(headline, summary)
    return Story(
        id=number,
        headline=headline,
        url=url,
        link_key=link_key(url),
        domain=domain_of(url),
        dated_at=START + timedelta(days=days),
        vector=own if vector is None else vector,
        chance=0.1,
        summary=summary,
        english=is_english(headline),
        shares=(Share(source or f"Outlet {number}"),),
        significance=significance,
        profile=profile,
    )


def merge(stories, shown=()):
    return unseen_events(group_events(stories), shown)


def same_story(a, b):
    return len(group_events([a, b])) == 1


def ids(events):
    return [event.id for event in events]


def groups(stories, shown=()):
    return [{telling.headline for telling in event.tellings} for event in merge(stories, shown)]
