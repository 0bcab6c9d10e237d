"""Trains the shipped pair model on the shipped reader: `python -m recipes.events.train FILE`."""

import random
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.events.grouping import report_of
from core.inference.serving import Models
from models.events.features import PairFeatures
from models.events.model import EventModel, PairNetwork
from models.events.terms import Lexicon
from models.training.loop import Plan, fit
from recipes.events.data import (
    Pool,
    company_names,
    headlines_alone,
    papers,
    read_pool,
    read_pools,
    small_pools,
    written_desks,
)
from recipes.events.lexicon import count_lexicon
from recipes.reader.data import graded_stories, runs_of, training_days

MEMBERS, HIDDEN = 8, 32
LESSER_WEIGHT = 0.4
SMALL_EVENT = 4  # Pairs in a larger event count less, or one saga would be most of the lesson.

Examples = tuple[Tensor, Tensor, Tensor]  # features, labels and weights


def examples_of(lexicon: Lexicon, pool: Pool, weight: float = 1.0) -> Examples:
    pool = _sure(pool)
    features = PairFeatures(lexicon, [report_of(story) for story, _ in pool])
    a, b = features.neighbours.pairs()
    events = np.array([label.event or f" {row}" for row, (_, label) in enumerate(pool)])
    counts = Counter(events)
    sizes = np.array([max(SMALL_EVENT, counts[event]) for event in events])
    weights = weight * np.sqrt(SMALL_EVENT / np.maximum(sizes[a], sizes[b]))
    return (
        torch.from_numpy(features.of(a, b)),
        torch.tensor(events[a] == events[b]).float(),
        torch.tensor(weights).float(),
    )


def _sure(pool: Pool) -> Pool:
    return [(story, label) for story, label in pool if story.english and not label.doubtful]


def train_network(examples: Sequence[Examples]) -> PairNetwork:
    features, labels, weights = (torch.cat(parts) for parts in zip(*examples, strict=True))
    torch.manual_seed(0)
    network = PairNetwork(features.shape[1], MEMBERS, HIDDEN)
    network.centre, network.spread = features.mean(0), features.std(0) + 0.02

    def loss(rows: Tensor) -> Tensor:
        logits = network(features[rows])
        targets = labels[rows, None].expand_as(logits)
        return functional.binary_cross_entropy_with_logits(logits, targets, weights[rows, None])

    plan = Plan(epochs=8, learning_rate=8e-3, weight_decay=0.3, patience=None, quiet=True)
    fit(network, lambda _: torch.randperm(len(labels)).split(1024), loss, None, plan)
    return network.cpu()


def train_on(lexicon: Lexicon, days: Sequence[Pool], lesser: Sequence[Pool], written: Sequence[Pool]) -> EventModel:
    generator = random.Random(0)
    small = [part for pool in (*days, *lesser) for part in small_pools(pool, generator)]
    examples = [examples_of(lexicon, pool) for pool in (*days, *small, *written) if len(_sure(pool)) > 1]
    examples += [examples_of(lexicon, pool, LESSER_WEIGHT) for pool in lesser]
    return EventModel(lexicon, train_network(examples))


def main(path: Path) -> None:
    generator = random.Random(0)
    runs = runs_of(training_days())
    with tempfile.TemporaryDirectory() as home:
        models = Models(Path(home))
        lexicon = count_lexicon(graded_stories(), models.reader())
        days = [read_pool(models, run) for run in runs]
        others = (*(headlines_alone(run, generator) for run in runs), *papers(generator))
        lesser = [read_pool(models, stories) for stories in others]
        written = read_pools(models, list(written_desks(generator, company_names(generator))))
    train_on(lexicon, days, lesser, written).save(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
