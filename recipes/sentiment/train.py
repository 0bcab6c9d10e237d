"""Trains the first stage of the shipped sentiment model, which `refine` continues."""

from pathlib import Path
from random import Random
from typing import Any

import torch
import typer

from models.nn.encoder import Encoder, base_encoder
from models.nn.task_encoder import TaskEncoder
from models.sentiment.networks import SentimentEncoder, SentimentNetwork, save_network
from models.sentiment.train import WeightedRows, choose_threshold, fit_network
from models.training.loop import Plan
from recipes.sentiment.data import validation_sets
from recipes.sentiment.mining import LABELLED, WeightedText, labelled_rows, supporting_rows

DONOR = "intfloat/e5-small-v2"
SUPPORTING_SHARE = 0.5
BATCH_SIZE = 48
LAYER_DECAY = 0.92
KEPT = 0.75  # of what training changed in the layers


def draw_rows(network: SentimentNetwork, random: Random, rounds: int) -> WeightedRows:
    """Each round has every label, with other disguises and other supporting rows."""
    # Once more: finance-tweets' idea of neutral is the hardest to pick up.
    rows = list(labelled_rows(random, ["finance-tweets"]))
    for _ in range(rounds):
        rows += [*labelled_rows(random, LABELLED), *supporting_rows(random, SUPPORTING_SHARE)]
    return weighted_rows(network, rows)


def weighted_rows(network: SentimentNetwork, rows: list[WeightedText]) -> WeightedRows:
    tokens = network.tokenize((row.text, row.entity) for row in rows)
    return WeightedRows(tokens, torch.tensor([row.target for row in rows]), torch.tensor([row.weight for row in rows]))


def parameter_groups(network: SentimentEncoder, rate: float) -> list[dict[str, Any]]:
    """The lower a layer, the more of what it knows of language is worth keeping. Words stay as they are."""
    encoder = network.encoder
    for words in (encoder.adjustments, encoder.spread.weight, encoder.positions):
        words.requires_grad_(False)
    parts = [network.outputs, *encoder.layers[::-1], encoder.norm]
    return [{"params": list(part.parameters()), "lr": rate * LAYER_DECAY**depth} for depth, part in enumerate(parts)]


@torch.no_grad()
def move_towards(network: SentimentEncoder, donor: Encoder) -> None:
    """Goes part of the way back to the donor, which undoes more memorising than learning (Wortsman et al., 2022)."""
    for own, first in zip(network.encoder.layers.parameters(), donor.layers.parameters(), strict=True):
        own.lerp_(first.to(own.device), 1 - KEPT)


def main(
    output: Path,
    rounds: int = 3,
    rate: float = 1.8e-4,
    seed: int = 0,
    seconds: float | None = typer.Option(None, help="Of training, over all resumptions."),
    checkpoints: Path | None = None,
) -> None:
    torch.manual_seed(seed)
    donor = Encoder.from_pretrained(DONOR)
    encoder = TaskEncoder.from_encoder(donor, donor.shape.num_hidden_layers, base=base_encoder())
    network = SentimentEncoder(encoder)
    groups = parameter_groups(network, rate)
    plan = Plan(1, rate, warmup=0.04, seed=seed, seconds=seconds, checkpoints=checkpoints, bfloat16_on_cpu=True)
    fit_network(network, draw_rows(network, Random(seed), rounds), plan, BATCH_SIZE, groups=groups)
    move_towards(network, donor)
    validation = [row for name, rows in validation_sets().items() if name != "entity-tweets" for row in rows]
    choose_threshold(network, validation)
    save_network(network, output, compact=True)


if __name__ == "__main__":
    typer.run(main)
