"""Makes batches of stories that belong together: tellings of one event, or papers that one researcher saved."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from recipes.corpus import corpus_rows
from recipes.reader.data import READER_DAYS, LabelledStory, runs_of, story_of

BATCH = 48
EVENT_TEMPERATURE, SUBJECT_TEMPERATURE = 0.06, 0.1
SAVED_PAIRS = 9000
TEACHING_PEOPLE = (2, 3, 4)  # A researcher's id leaves these when divided by 5. The taste benchmark has the others.


class GroupBatch(NamedTuple):
    stories: list[LabelledStory]
    groups: list[str]
    temperature: float
    noisy: bool = False  # Two of its groups may well be one.


def group_batches(read: Callable[[Sequence[LabelledStory]], Tensor]) -> list[GroupBatch]:
    generator = random.Random(0)
    sides = sorted(corpus_rows("events/allsides"), key=lambda row: (row["topic"], row["posted_at"], row["event"]))
    return [
        *_in_order(sides, 3, generator, noisy=False),
        *_in_order(corpus_rows("events/uci"), 2, generator, noisy=True),
        *(batch for run in runs_of(READER_DAYS) for batch in _neighbourhoods(run, read, generator)),
        *_saved_together(generator),
    ]


def _in_order(rows: Sequence[dict[str, str]], each: int, generator: random.Random, noisy: bool) -> Iterator[GroupBatch]:
    """Events that lie side by side in time and subject are the hardest to tell apart."""
    by_event = defaultdict(list)
    for row in rows:
        by_event[row["event"]].append(row)
    picked = [row for own in by_event.values() if len(own) >= each for row in generator.sample(own, each)]
    for start in range(0, len(picked) - BATCH, BATCH):
        some = picked[start : start + BATCH]
        yield GroupBatch(list(map(story_of, some)), [row["event"] for row in some], EVENT_TEMPERATURE, noisy)


def _neighbourhoods(
    run: Sequence[LabelledStory], read: Callable[[Sequence[LabelledStory]], Tensor], generator: random.Random
) -> Iterator[GroupBatch]:
    """Yields a few events at a time, each with the stories that are nearest to it."""
    stories = [story for story in run if not story.doubtful]
    vectors = read(stories)
    by_event = defaultdict(list)
    for row, story in enumerate(stories):
        by_event[story.event or str(row)].append(row)
    events = [rows for rows in by_event.values() if len(rows) > 1]
    generator.shuffle(events)
    chosen: dict[int, None] = {}
    for rows in events:
        own = generator.sample(rows, min(len(rows), 6))
        cosines = (vectors @ vectors[own].mean(0)).index_fill(0, torch.tensor(rows), -1)
        chosen |= dict.fromkeys([*own, *cosines.topk(3).indices.tolist()])
        if len(chosen) >= BATCH - 8:
            yield GroupBatch(
                [stories[n] for n in chosen], [stories[n].event or str(n) for n in chosen], EVENT_TEMPERATURE
            )
            chosen = {}


def _saved_together(generator: random.Random) -> Iterator[GroupBatch]:
    papers = {row["id"]: LabelledStory(row["headline"]) for row in corpus_rows("readers/citeulike-stories")}
    saved = defaultdict(list)
    for row in corpus_rows("readers/citeulike-votes"):
        if int(row["person"]) % 5 in TEACHING_PEOPLE:
            saved[row["person"]].append(papers[row["story"]])
    for _ in range(SAVED_PAIRS // BATCH):
        people = generator.sample(sorted(saved), BATCH)
        stories = [paper for person in people for paper in generator.sample(saved[person], 2)]
        yield GroupBatch(stories, [person for person in people for _ in range(2)], SUBJECT_TEMPERATURE)


def contrastive_loss(vectors: Tensor, batch: GroupBatch) -> Tensor:
    """Asks that each story be nearer to every other of its group than to the rest of the batch."""
    numbers = torch.tensor([batch.groups.index(group) for group in batch.groups])
    together = numbers[:, None] == numbers
    positive = together & ~torch.eye(len(numbers), dtype=torch.bool)
    with torch.autocast("cpu", enabled=False):
        logits = vectors @ vectors.T / batch.temperature
        if batch.noisy:  # A stranger that is nearer than a story's own partner is probably no stranger.
            together = together | (logits > logits.masked_fill(~positive, -100).amax(1, keepdim=True))
        rest = logits.masked_fill(together, -100).logsumexp(1, keepdim=True)
        losses = torch.nn.functional.softplus(rest - logits) * positive
    return (losses.sum(1) / positive.sum(1).clamp(min=1)).mean()
