"""Makes batches of events with their tellings, among other stories that are hard to tell from them."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from recipes.corpus import corpus_rows
from recipes.reader.data import READER_DAYS, LabelledStory, Text, runs_of, story_of

BATCH = 48
TEMPERATURE = 0.06


class GroupBatch(NamedTuple):
    texts: list[Text]
    groups: list[str]
    noisy: bool = False  # Two of its groups may well be one.


def group_batches(read: Callable[[Sequence[Text]], Tensor]) -> list[GroupBatch]:
    generator = random.Random(0)
    sides = sorted(corpus_rows("events/allsides"), key=lambda row: (row["topic"], row["posted_at"], row["event"]))
    batches = [
        *_in_order(sides, 3, generator, noisy=False),
        *_in_order(corpus_rows("events/uci"), 2, generator, noisy=True),
        *(batch for run in runs_of(READER_DAYS) for batch in _neighbourhoods(run, read, generator)),
    ]
    return generator.sample(batches, len(batches))


def _in_order(rows: Sequence[dict[str, str]], each: int, generator: random.Random, noisy: bool) -> Iterator[GroupBatch]:
    """Events that lie side by side in time and subject are the hardest to tell apart."""
    by_event = defaultdict(list)
    for row in rows:
        by_event[row["event"]].append(row)
    picked = [row for own in by_event.values() if len(own) >= each for row in generator.sample(own, each)]
    for start in range(0, len(picked) - BATCH, BATCH):
        some = picked[start : start + BATCH]
        yield GroupBatch([story_of(row).text for row in some], [row["event"] for row in some], noisy)


def _neighbourhoods(
    run: Sequence[LabelledStory], read: Callable[[Sequence[Text]], Tensor], generator: random.Random
) -> Iterator[GroupBatch]:
    """Yields a few events at a time, each with the stories that are nearest to it."""
    stories = [story for story in run if not story.doubtful]
    vectors = read([story.text for story in stories])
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
            yield GroupBatch([stories[n].text for n in chosen], [stories[n].event or str(n) for n in chosen])
            chosen = {}


def contrastive_loss(vectors: Tensor, batch: GroupBatch) -> Tensor:
    """Asks that each story be nearer to every other of its group than to the rest of the batch."""
    numbers = torch.tensor([batch.groups.index(group) for group in batch.groups], device=vectors.device)
    together = numbers[:, None] == numbers
    positive = together & ~torch.eye(len(numbers), dtype=torch.bool, device=vectors.device)
    with torch.autocast(vectors.device.type, enabled=False):
        logits = vectors @ vectors.T / TEMPERATURE
        if batch.noisy:  # A stranger that is nearer than a story's own partner is probably no stranger.
            together = together | (logits > logits.masked_fill(~positive, -100).amax(1, keepdim=True))
        rest = logits.masked_fill(together, -100).logsumexp(1, keepdim=True)
        losses = torch.nn.functional.softplus(rest - logits) * positive
    return (losses.sum(1) / positive.sum(1).clamp(min=1)).mean()
