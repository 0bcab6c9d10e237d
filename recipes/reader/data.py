"""Joins our model-made labels to the corpus's stories, which they name by a hash.

A label's code is a level from 0 to 9, then the initials of a kind and of a beat. Level 0 is the corpus's grade 0,
and each further three levels are one grade.
"""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from models.reader.labels import BEATS, KINDS, LEVEL_OF_GRADE
from recipes.corpus import corpus_rows

LABELS = Path(__file__).with_name("labels")

# Days of November 2023, fixed before any labelling. The corpus's own `edited` days are the 7th and the 8th.
TEST_DAYS = (3, 10, 21, 22, 27, 29)
TUNING_DAYS = (17, 20)
EDITED_DAYS = (7, 8)
HELD_OUT_DAYS = (*TEST_DAYS, *TUNING_DAYS, 6, *EDITED_DAYS, 9)
# The reader learns these days' events, so the pair model must learn from the others how far to trust it.
READER_DAYS = (2, 4, 5, 11, 12, 23, 24, 25, 26, 28)

_KINDS = dict(zip("nohpf", KINDS, strict=True))
_BEATS = dict(zip("btcswl", BEATS, strict=True))
_CORPUS_KINDS = {"howto": "how-to", "promo": "promotion"}

Text = tuple[str, str]  # a headline and its summary


@dataclass(frozen=True)
class LabelledStory:
    headline: str
    summary: str = ""
    url: str = ""
    source: str = ""
    posted_at: datetime | None = None
    level: float | None = None
    kind: str | None = None
    beat: str | None = None
    event: str = ""  # empty for a story that stands alone
    doubtful: bool = False
    front: int | None = None  # the event's place on that day's front page

    @property
    def text(self) -> Text:
        return self.headline, self.summary

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self.headline}\n{self.url}".encode()).hexdigest()[:12]


def story_of(row: dict[str, str]) -> LabelledStory:
    """Reads a row of any of the corpus's sets."""
    headline = row.get("headline") or row.get("text") or row.get("title", "")
    summary = row["text"] if "oracle_sentence" in row else row.get("lead") or row.get("summary", "")
    posted_at = datetime.fromisoformat(row["posted_at"]) if row.get("source") else None
    return LabelledStory(headline, summary, row.get("url", ""), row.get("source", ""), posted_at)


def graded_stories() -> list[LabelledStory]:
    """Returns every graded story that may be trained on."""
    codes: dict[str, dict[str, str]] = defaultdict(dict)
    for row in _label_rows("grades"):
        codes[row["set"]] |= dict.fromkeys(row["stories"].split(), row["code"])
    found = {story.key: story for day in training_days() for story in day_stories(day) if story.kind}
    for name, wanted in codes.items():
        for story in map(story_of, corpus_rows(name)):
            if story.key in wanted:
                found.setdefault(story.key, _coded(story, wanted[story.key]))
    for row in corpus_rows("days/graded"):
        story, level = story_of(row), LEVEL_OF_GRADE[int(row["grade"])]
        own = found.get(story.key, replace(story, level=level))
        found[story.key] = replace(own, level=(level + (own.level or 0.0)) / 2)
    return list((found | _regraded(found)).values())


def _regraded(stories: dict[str, LabelledStory]) -> dict[str, LabelledStory]:
    """Averages in a second grade of the contenders for a front page, on the scale of their first grades."""
    second = {key: int(row["level"]) for row in _label_rows("second_grades") for key in row["stories"].split()}
    before, after = np.array([stories[key].level for key in second]), np.array(list(second.values()))
    levels = (before + before.mean() + (after - after.mean()) * before.std() / after.std()) / 2
    return {key: replace(stories[key], level=level) for key, level in zip(second, levels.tolist(), strict=True)}


def training_days() -> list[int]:
    """Returns the days whose events are labelled and may be trained on."""
    return sorted({int(row["day"]) for row in _label_rows("days")} - set(HELD_OUT_DAYS))


def runs_of(days: Sequence[int]) -> list[list[LabelledStory]]:
    """Joins the days that were labelled together, whose events share a prefix."""

    def prefix(stories: list[LabelledStory]) -> str:
        return next(story.event[:2] for story in stories if story.event)

    return [[story for day in run for story in day] for _, run in groupby(map(day_stories, days), prefix)]


def day_stories(day: int) -> list[LabelledStory]:
    """Returns a labelled day's business and technology stories, the earliest first."""
    if day in EDITED_DAYS:
        stories = [_edited(row) for row in corpus_rows("days/edited") if int(row["posted_at"][8:10]) == day]
    else:
        labels = {row["story"]: row for row in _label_rows("days") if int(row["day"]) == day}
        stories = [_with_event(_coded(s, labels[s.key]["code"]), labels[s.key]) for s in month_stories()[day]]
    return sorted(stories, key=lambda story: story.posted_at or datetime.min)  # noqa: DTZ901


@cache
def month_stories() -> dict[int, list[LabelledStory]]:
    """Returns the month's business and technology stories by day, without labels."""
    by_day = defaultdict(list)
    for row in corpus_rows("days/stories"):
        if row["beat"] != "general":
            by_day[int(row["posted_at"][8:10])].append(story_of(row))
    return by_day


@cache
def _label_rows(name: str) -> list[dict[str, str]]:
    with (LABELS / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _coded(story: LabelledStory, code: str) -> LabelledStory:
    if not code:  # The day was labelled for its events alone.
        return story
    return replace(story, level=int(code[0]), kind=_KINDS[code[1]], beat=_BEATS[code[2]])


def _edited(row: dict[str, str]) -> LabelledStory:
    return _with_event(replace(story_of(row), kind=_CORPUS_KINDS.get(row["kind"], row["kind"])), row)


def _with_event(story: LabelledStory, row: dict[str, str]) -> LabelledStory:
    front = int(row["front"]) if row["front"] else None
    return replace(story, event=row["event"], doubtful=row["doubtful"] == "1", front=front)
