"""Continues the first stage's model on recent headlines and on contrasts."""

from pathlib import Path
from random import Random

import torch
import typer

from models.sentiment.loss import as_targets
from models.sentiment.model import load_sentiment_model
from models.sentiment.networks import SentimentEncoder, SentimentNetwork, load_network, save_network
from models.sentiment.train import fit_network
from models.training.loop import Plan
from recipes.sentiment.contrasts import contrast_rows
from recipes.sentiment.data import training_examples
from recipes.sentiment.mining import WeightedText, labelled_rows, some, supporting_rows
from recipes.sentiment.train import BATCH_SIZE, parameter_groups, weighted_rows

ANCHORS = {"finance-tweets": 5000, "sentfin": 3000, "trader-tweets": 2500, "company-mentions": 2000, "mined": 2500}
WRITTEN_ROWS = 2000
SUPPORTING_SHARE = 0.22
RATE = 9e-5
KEPT = 0.7  # of what this stage changed


def anchor_rows(start: Path, random: Random) -> list[WeightedText]:
    """Holds the model to its own answers on the first stage's rows, whose labels it has nearly learnt by heart."""
    pairs = [
        (e.text, e.entity) for name, count in ANCHORS.items() for e in some(random, training_examples(name), count)
    ]
    logits, _ = load_sentiment_model(start).read(pairs)
    return [WeightedText(*pair, tuple(own)) for pair, own in zip(pairs, as_targets(logits).tolist(), strict=True)]


def continued(start: Path, seed: int, seconds: float | None) -> SentimentNetwork:
    random, network = Random(seed), load_network(start)
    assert isinstance(network, SentimentEncoder)
    network.reads_other_names = True
    rows = contrast_rows(random) + supporting_rows(random, SUPPORTING_SHARE) + anchor_rows(start, random)
    rows += some(random, list(labelled_rows(random, ["written"])), WRITTEN_ROWS)
    plan = Plan(1, RATE, seed=seed, seconds=seconds, bfloat16_on_cpu=True)
    fit_network(network, weighted_rows(network, rows), plan, BATCH_SIZE, groups=parameter_groups(network, RATE))
    return network


@torch.no_grad()
def move_back(network: SentimentNetwork, start: Path, kept: float) -> None:
    for own, first in zip(network.parameters(), load_network(start).parameters(), strict=True):
        own.lerp_(first.to(own.device), 1 - kept)


def main(start: Path, output: Path, seed: int = 0, seconds: float | None = None) -> None:
    network = continued(start, seed, seconds)
    move_back(network, start, KEPT)
    save_network(network, output, compact=True)


if __name__ == "__main__":
    typer.run(main)
