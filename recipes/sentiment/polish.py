"""Continues the second stage's model on many more headlines, which makes the shipped sentiment model."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
import torch
import typer

from models.sentiment.labels import LABELS, OFF_TOPIC
from models.sentiment.loss import Target, target_of
from models.sentiment.metrics import unsure_threshold
from models.sentiment.networks import SentimentEncoder, SentimentNetwork, load_network, save_network
from models.sentiment.train import fit_network, logits_of
from models.training.loop import Plan
from recipes.sentiment.contrasts import asked_as_watched, contrast_rows, prefix_rows, unnamed_rows
from recipes.sentiment.data import AcceptedLabels, accepted_labels, written_examples
from recipes.sentiment.mining import (
    WeightedText,
    any_name,
    is_named,
    labelled_rows,
    renamed,
    some,
    supporting_rows,
)
from recipes.sentiment.refine import move_back
from recipes.sentiment.strangers import coined_names, stranger_rows
from recipes.sentiment.train import BATCH_SIZE, parameter_groups, weighted_rows

EARLIER = {"finance-tweets": 3000, "sentfin": 1500, "trader-tweets": 1200, "company-mentions": 3500, "mined": 2000}
WRITTEN = ("rivals.psv", "makers.psv", "lookalikes.psv")
CONTRAST_ROWS, OLDER_WRITTEN_ROWS = 7000, 700
SUPPORTING_SHARE = 0.1
# The four scores are independent, so a label that would also do can score well without costing the best one anything.
SECOND_LABEL, SECOND_OFF_TOPIC = 0.6, 0.25
FROZEN_LAYERS = 4
RATE, CLOSING_RATE = 1e-4, 4e-5
KEPT = 0.75  # of what the rounds changed
REHEARSED = 6000


def target(row: AcceptedLabels) -> Target:
    """Says how far the labellers accepted each label."""
    on_topic = [labels for labels in row.answers if labels[0] != OFF_TOPIC]
    if not on_topic:
        return target_of(OFF_TOPIC)
    positive, negative, neutral = (
        fmean(_credit(label, each, SECOND_LABEL) for each in on_topic) for label in LABELS[:3]
    )
    return positive, negative, neutral, fmean(_credit(OFF_TOPIC, each, SECOND_OFF_TOPIC) for each in row.answers)


def _credit(label: str, accepted: tuple[str, ...], if_second: float) -> float:
    return 1.0 if label == accepted[0] else if_second * (label in accepted)


def headline_rows(random: Random, rounds: int) -> Iterator[WeightedText]:
    """Yields each headline so far with the company's other names, or under a stranger's."""
    for row in (row for number in range(1, rounds + 1) for row in accepted_labels(f"round {number}")):
        goal = target(row)
        if rounds == 1:  # There is time to read them twice.
            yield WeightedText(row.text, row.entity, goal)
        if goal[3] < SECOND_OFF_TOPIC / 2 and random.random() < 0.3:
            yield WeightedText(renamed(row.text, row.entity, name := any_name(random)), name, goal)
        else:
            yield WeightedText(row.text, asked_as_watched(row.text, row.entity), goal)


def written_rows(random: Random) -> Iterator[WeightedText]:
    for example in (example for name in WRITTEN for example in written_examples(name)):
        text, entity, goal = example.text, example.entity, target_of(example.label)
        yield WeightedText(text, entity, goal)
        if is_named(example):
            yield WeightedText(renamed(text, entity, name := any_name(random)), name, goal)
        elif example.label != OFF_TOPIC:
            yield WeightedText(f"{entity}: {text}", entity, goal)


def earlier_rows(random: Random) -> list[WeightedText]:
    """Draws rows of the first two stages, so that nothing is forgotten."""
    rows = some(random, contrast_rows(random), CONTRAST_ROWS) + supporting_rows(random, SUPPORTING_SHARE)
    for name, count in (EARLIER | {"written": OLDER_WRITTEN_ROWS}).items():
        rows += some(random, list(labelled_rows(random, [name])), count)
    return rows


def closing_rows(random: Random, start: Path) -> list[WeightedText]:
    """Sets strangers against texts whose subject was cut off, among rows that keep the rest as it is."""
    rows = [*stranger_rows(random, start), *unnamed_rows(random), *prefix_rows(random), *coined_names(random)]
    rehearsed = [list(headline_rows(random, 2)), [*written_rows(random), *earlier_rows(random)]]
    return rows + [row for each in rehearsed for row in some(random, each, REHEARSED)]


def validated_threshold(network: SentimentNetwork) -> float:
    """An answer is wrong here only if no labeller would accept it."""
    rows = accepted_labels("validation")
    tokens = network.tokenize((row.text, asked_as_watched(row.text, row.entity)) for row in rows)
    scores = logits_of(network, tokens).sigmoid().numpy()
    wrong = [
        all(LABELS[best] not in each for each in row.answers) for best, row in zip(scores.argmax(1), rows, strict=True)
    ]
    return unsure_threshold(scores, np.array(wrong))


def round_rows(number: int) -> list[WeightedText]:
    random = Random(number - 1)
    return [*headline_rows(random, number), *written_rows(random), *earlier_rows(random)]


def continued(start: Path, texts: list[WeightedText], seed: int, rate: float = RATE) -> SentimentEncoder:
    network = load_network(start)
    assert isinstance(network, SentimentEncoder)
    groups = parameter_groups(network, rate)[: -FROZEN_LAYERS - 1]
    for part in (network.encoder.norm, *network.encoder.layers[:FROZEN_LAYERS]):
        part.requires_grad_(False)
    rows = weighted_rows(network, texts)
    torch.manual_seed(seed)
    fit_network(network, rows, Plan(1, rate, seed=seed, bfloat16_on_cpu=True), BATCH_SIZE, groups=groups)
    return network


def close(start: Path, output: Path) -> None:
    network = continued(start, closing_rows(Random(2), start), 2, CLOSING_RATE)
    network.threshold = validated_threshold(network)
    save_network(network, output, compact=True)


def main(start: Path, output: Path) -> None:
    save_network(continued(start, round_rows(1), 0), output, compact=True)
    save_network(continued(output, round_rows(2), 1), output, compact=True)
    move_back(network := load_network(output), start, KEPT)
    save_network(network, output, compact=True)
    close(output, output)


if __name__ == "__main__":
    typer.run(main)
