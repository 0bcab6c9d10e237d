"""Replays the Hacker News years in order, with a challenge at the end of each: python -m benchmarks.retraining"""

import random
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from models.frontpage.items import HACKER_NEWS, Example
from models.frontpage.metrics import auc, interval, resampled_aucs
from models.frontpage.outcomes import Floats, Outcomes
from models.frontpage.scorer import load_scorer
from models.frontpage.train.builder import NetworkBuilder
from models.frontpage.train.recipe import CONTINUATION, Recipe, recipe_for
from models.frontpage.train.retraining import TASK, challenge, compare, split_for_trial, train_challenger
from models.frontpage.train.search import calibrated
from models.versions import Versions
from recipes.frontpage.data import PARTS, examples, year_of
from recipes.frontpage.train import RECIPE, resources

# With no layers of its own, the rate is the head's, which is otherwise ten times the layers'.
HEAD_CONTINUATION = replace(CONTINUATION, layers=0, learning_rate=10 * CONTINUATION.learning_rate)


def main(frozen_after: int = 2018, student: bool = True) -> None:
    """The first model is the shipped recipe, from the early years alone. --no-student replays its teacher."""
    rows = [row for part in PARTS for row in examples("hn", part)]
    early = [row for row in rows if year_of(row) <= frozen_after]
    train, valid = early[:-2000], early[-2000:]
    builder = NetworkBuilder(train, resources())
    network, _ = builder.fit(RECIPE if student else recipe_for("encoder"), train, valid)
    with tempfile.TemporaryDirectory() as home:
        versions = Versions(Path(home))
        frozen = versions.add(TASK, calibrated(builder, network, valid, HACKER_NEWS).save, {})
        versions.promote(TASK, frozen.number)
        # The bot records whether a story reached the front page, but not its points.
        later = [replace(row, points=None) for row in rows[len(early) :]]
        replay(versions, frozen.path, later, CONTINUATION if student else HEAD_CONTINUATION)


def replay(versions: Versions, frozen: Path, rows: Sequence[Example], recipe: Recipe) -> None:
    print("| Labels up to | Challenger | With shuffled labels | Next year's AUC: frozen | serving |")
    print("|---|---|---|---|---|")
    gains = []
    for year in range(year_of(rows[0]), year_of(rows[-1])):
        collected = [row for row in rows if year_of(row) <= year]
        shuffled = shuffled_wins(versions, frozen, collected, recipe)
        promoted = challenge(versions, collected, frozen, recipe).promoted
        later = [row for row in rows if year_of(row) == year + 1]
        labels = Outcomes.of(later).labels
        old, new = (_chances(path, later) for path in (frozen, versions.serving(TASK)))
        gains.append(resampled_aucs(labels, new) - resampled_aucs(labels, old))
        verdicts = " | ".join("promoted" if won else "refused" for won in (promoted, shuffled))
        print(f"| {year} | {verdicts} | {auc(labels, old):.3f} | {auc(labels, new):.3f} |", flush=True)
    mean = np.mean(gains, 0)
    print("\nMean gain in AUC: {:+.3f} (95% interval {:+.3f} to {:+.3f})".format(mean.mean(), *interval(mean)))


def shuffled_wins(versions: Versions, frozen: Path, collected: Sequence[Example], recipe: Recipe) -> bool:
    """Only the training labels are shuffled. It is calibrated and tried on true ones, which is the harder case."""
    champion = load_scorer(versions.serving(TASK))
    split = split_for_trial(collected, load_scorer(frozen).seen_until, champion.seen_until)
    donors = random.Random(0).sample(split.train, len(split.train))
    train = [replace(row, label=donor.label) for row, donor in zip(split.train, donors, strict=True)]
    return compare(champion, train_challenger(replace(split, train=train), frozen, recipe), split.test).promoted


def _chances(model: Path, rows: Sequence[Example]) -> Floats:
    return np.array(load_scorer(model).chances([row.item for row in rows]))


if __name__ == "__main__":
    typer.run(main)
