"""Measures a new desk's front page on real days: `python -m benchmarks.front_page [--tuning]`.

Each day goes through `newsdesk preview`, as one feed file for each source.
"""

import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from email.utils import format_datetime
from itertools import combinations
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from bot.cli.main import app
from core.domain.links import link_key
from core.inference.serving import Models
from models.reader.labels import JUNK_KINDS
from recipes.corpus import corpus_rows
from recipes.reader.data import EDITED_DAYS, TEST_DAYS, TUNING_DAYS, LabelledStory, day_stories, runs_of


def feed_of(source: str, stories: Sequence[LabelledStory]) -> str:
    items = "".join(
        f"<item><title>{escape(story.headline)}</title><link>{escape(story.url)}</link>"
        f"<description>{escape(escape(story.summary))}</description>"
        f"<pubDate>{format_datetime(story.posted_at)}</pubDate></item>"
        for story in reversed(stories)
        if story.posted_at
    )
    return f'<rss version="2.0"><channel><title>{escape(source)}</title>{items}</channel></rss>'


def preview(stories: Sequence[LabelledStory], *options: str) -> list[dict[str, Any]]:
    by_source = defaultdict(list)
    for story in stories:
        by_source[story.source].append(story)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.xml") for number in range(len(by_source))]
        for file, (source, own) in zip(files, by_source.items(), strict=True):
            file.write_text(feed_of(source, own), encoding="utf-8")
        arguments = ["preview", "--json", *options, *map(str, files)]
        output = CliRunner().invoke(app, arguments, env={"NEWSDESK_HOME": folder}, catch_exceptions=False).stdout
    return [json.loads(line) for line in output.splitlines()]


def top_ten(day: int) -> Counter[str]:
    stories = day_stories(day)
    by_link = {link_key(story.url): story for story in stories}
    shown = [by_link[link_key(row["url"])] for row in preview(stories, "--top", "10")]
    events = [story.event for story in shown if story.event]
    return Counter(
        slots=len(shown),
        hits=len({story.front for story in shown if story.front}),
        junk=sum(story.kind in JUNK_KINDS for story in shown),
        repeats=len(events) - len(set(events)),
    )


def event_pairs(stories: Sequence[LabelledStory]) -> Counter[str]:
    """Counts over the pairs of sure rows whose headlines and links both differ."""
    rows = preview(stories, "--all")
    found = {link_key(url): number for number, row in enumerate(rows) for url in (row["url"], *row["also"])}
    sure = [(story, found.get(link_key(story.url))) for story in stories if not story.doubtful]
    counts = Counter[str]()
    for (a, group), (b, other_group) in combinations(sure, 2):
        told, grouped = a.event == b.event != "", group == other_group is not None
        if (told or grouped) and a.headline != b.headline and a.url != b.url:
            counts.update(true=told, found=grouped, right=told and grouped)
    return counts


def f1_text(counts: Counter[str]) -> str:
    right, found, true = counts["right"], counts["found"], counts["true"]
    return f"precision {right / found:.3f}, recall {right / true:.3f}, F1 {2 * right / (found + true):.3f}"


def report(name: str, days: Sequence[int], runs: Sequence[Sequence[LabelledStory]]) -> None:
    daily = [top_ten(day) for day in days]
    total = sum(daily, Counter[str]())
    print(f"{name}: top ten {total['hits'] / (10 * len(days)):.3f} {[day['hits'] for day in daily]}", end="; ")
    print(f"{total['junk']} junk and {total['repeats']} repeats in {total['slots']} slots")
    pairs = [event_pairs(run) for run in runs]
    print(f"{name}: events {f1_text(sum(pairs, Counter[str]()))}", *(f"  {f1_text(run)}" for run in pairs), sep="\n")


def print_front_pages() -> None:
    """Checks significance against editors who are people: which business stories made a page 1 in print."""
    rows = [row for row in corpus_rows("events/nyt-print") if row["business"] == "1"]
    with tempfile.TemporaryDirectory() as home:
        significance = Models(Path(home)).reader().read([(row["headline"], "") for row in rows]).significance
    on_page_one = np.array([row["frontpage"] == "1" for row in rows])
    # A live blog's items are hard news, are in sentence case, and are seldom printed.
    articles = np.array(
        [all(word[0].isupper() for word in re.findall(r"\b[A-Za-z]{7,}", row["headline"])) for row in rows]
    )
    for name, kept in (("business rows", np.ones(len(rows), bool)), ("of them not from a live blog", articles)):
        print(
            f"nyt-print, {kept.sum():,} {name}: AUC {roc_auc_score(on_page_one[kept], significance.numpy()[kept]):.3f}"
        )


if __name__ == "__main__":
    if "--tuning" in sys.argv:
        report("tuning days", TUNING_DAYS, runs_of(TUNING_DAYS))
    else:
        report("test days", TEST_DAYS, runs_of(TEST_DAYS))
        report("edited", EDITED_DAYS, [[story for day in EDITED_DAYS for story in day_stories(day)]])
        print_front_pages()
