"""Trains the shipped sentiment model."""

from pathlib import Path
from random import Random

import torch
import typer

from benchmarks.sentiment_data import validation_sets
from benchmarks.sentiment_mining import LABELLED, labelled_rows, supporting_rows
from models.encoder import Encoder, base_encoder
from models.sentiment.fitting import Lessons, Tokens, fit_network, logits_of, tokens_of
from models.sentiment.metrics import unsure_threshold
from models.sentiment.networks import EncoderNetwork, Network, load_network, save_network
from models.sentiment.reading import reading
from models.training import Plan

DONOR = "sentence-transformers/all-MiniLM-L12-v2"
ADJUSTMENT_RANK = 128
SUPPORTING_SHARE = 0.45


def draw_lessons(network: Network, random: Random) -> Lessons:
    # Twice over: finance-tweets' idea of neutral is the hardest to pick up, and the written kinds are rare.
    rows = [
        *labelled_rows(random, [*LABELLED, "finance-tweets", "written"]),
        *supporting_rows(random, SUPPORTING_SHARE),
    ]
    tokens = Tokens(network.encode([reading(row.text, row.entity) for row in rows]))
    return Lessons(tokens, torch.tensor([row.target for row in rows]), torch.tensor([row.weight for row in rows]))


def choose_threshold(network: Network) -> None:
    examples = [e for name, examples in validation_sets().items() if name != "entity-tweets" for e in examples]
    scores = logits_of(network, tokens_of(network, examples)).sigmoid().numpy()
    network.threshold = unsure_threshold(scores, [example.label for example in examples])


def main(
    output: Path,
    start: Path | None = typer.Option(None, help="Continue this model; give another seed too."),  # noqa: B008
    epochs: int = 2,
    rate: float = 9e-5,
    seed: int = 0,
    seconds: float | None = typer.Option(None, help="Of training, over all resumptions."),
    checkpoints: Path | None = None,
) -> None:
    torch.manual_seed(seed)
    if start:
        network = load_network(start)
    else:
        network = EncoderNetwork.starting_from(base_encoder(), Encoder.from_pretrained(DONOR), ADJUSTMENT_RANK)
    for layer in network.layers:
        layer.dropout = 0.0  # In so few passes it would only cost time.
    others = [parameter for name, parameter in network.named_parameters() if name != "adjustments"]
    groups = [{"params": others}, {"params": [network.adjustments], "lr": 3 * rate}]
    plan = Plan(epochs, rate, warmup=0.04, seed=seed, seconds=seconds, checkpoints=checkpoints, bfloat16_on_cpu=True)
    fit_network(network, draw_lessons(network, Random(seed)), plan, 32, groups=groups)
    choose_threshold(network)
    save_network(network, output, compact=True)


if __name__ == "__main__":
    typer.run(main)
