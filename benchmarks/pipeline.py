"""Times the bot from feed bytes to a digest, beside peers that only embed: `python -m benchmarks.pipeline PYTHON`."""

import asyncio
import multiprocessing
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from unittest.mock import patch

import typer

from benchmarks.peers import DEFAULT, ONNX, WARM_UP, time_peers
from benchmarks.rig.process import AVX2_ALONE
from bot import runtime
from recipes.corpus import corpus_rows

if TYPE_CHECKING:
    from recipes.reader.data import LabelledStory

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
PROCESSORS = {"AVX2 alone": AVX2_ALONE, "All instructions": {}}


def main(
    peer_python: Annotated[Path, typer.Argument(help="An interpreter with sentence-transformers and onnxruntime.")],
    stories: Annotated[int, typer.Option(min=1, max=5000)] = 5000,
    cpu_time: Annotated[bool, typer.Option(help="Count processor time, for a machine that has other work.")] = False,
) -> None:
    clock = "process_time" if cpu_time else "perf_counter"
    rows = sorted((row for row in corpus_rows("days/stories") if row["summary"]), key=lambda row: row["posted_at"])
    texts = [f"{row['headline']} {row['summary']}" for row in rows[:stories]]
    print(f"| Stories a second | {DEFAULT} | {ONNX} | Newsdesk | × {DEFAULT} | × ONNX Runtime |\n{'|---' * 6}|")
    notes = []
    for name, variables in PROCESSORS.items():
        # Torch reads these variables when it is imported, so each side gets a new process.
        with patch.dict(os.environ, ONE_THREAD | variables), multiprocessing.get_context("spawn").Pool(1) as child:
            seconds = child.apply(time_bot, (rows[:stories], rows[-WARM_UP:], clock))
            figures = time_peers(peer_python, texts, clock=clock)["figures"]
        own, default, onnx = stories / sum(seconds.values()), figures[DEFAULT]["rate"], figures[ONNX]["rate"]
        print(f"| {name} | {default:.1f} | {onnx:.0f} | {own:.0f} | {own / default:.2f} | {own / onnx:.2f} |")
        split = ", ".join(f"{stage} {1000 * spent / stories:.2f}" for stage, spent in seconds.items())
        notes.append(f"{name}, ms a story: {split}.")
    print("", *notes, "ONNX Runtime cannot be held to AVX2, and uses all instructions in both rows.", sep="\n")


def time_bot(rows: Sequence[dict[str, str]], warm_up: Sequence[dict[str, str]], clock: str) -> dict[str, float]:
    """Returns each stage's seconds. Like the peers, it has loaded its models before."""
    runtime.before_loading()
    from recipes.reader.data import story_of

    asyncio.run(_digest([story_of(row) for row in warm_up], clock))
    runtime.after_loading()
    return asyncio.run(_digest([story_of(row) for row in rows], clock))


async def _digest(stories: Sequence["LabelledStory"], clock: str) -> dict[str, float]:
    """Takes the poller's and the publisher's own steps, on SQLite, for a desk that follows every source."""
    from benchmarks.front_page import feed_of
    from benchmarks.rig.replay import desk_following
    from core.jobs.publishing import publish
    from core.sources.http.web import Response
    from core.sources.syndication.feeds import feed_poll
    from core.store.desk import desks
    from core.store.news import sources
    from tests.support.office import HERE

    seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(name: str) -> Iterator[None]:
        start = getattr(time, clock)()
        yield
        seconds[name] += getattr(time, clock)() - start

    by_source = defaultdict(list)
    for story in stories:
        by_source[story.source].append(story)
    now = max(story.posted_at for story in stories if story.posted_at)
    async with desk_following(list(by_source), now.day) as office:
        services, desk = office.newsroom.services, await office.db.read(desks.find, HERE)
        services.models.warm_up()
        for each in await office.db.read(sources.followed, desk.id):
            body = feed_of(each.source.title, by_source[each.source.title]).encode()
            with stage("parsing"):
                poll = await feed_poll(Response(each.source.address, 200, body))
            with stage("storing"):
                await office.db.write(sources.record_poll, each.id, poll, now)
        with stage("reading"):
            await services.reader.read_everything(services.background)
        with stage("grouping and ranking"):
            edition = await services.background.run(publish, services, desk.id, now, False)
        snapshot = services.pools.pool(desk, now).snapshot
    # Two feeds' entries with one link and headline are one story.
    assert edition and not snapshot.unread and len(snapshot.stories) > 0.9 * len(stories), len(snapshot.stories)
    return seconds


if __name__ == "__main__":
    typer.run(main)
