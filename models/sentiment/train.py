"""Trains either architecture on a user's own labels."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models.errors import UserError
from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.sentiment.fitting import Lessons, fit_network, logits_of, tokens_of
from models.sentiment.labels import LABELS, POLARITIES, LabelledText
from models.sentiment.loss import as_targets, row_losses, target_of
from models.sentiment.metrics import figures_of, unsure_threshold
from models.sentiment.networks import SentimentEncoder, SentimentLstm, SentimentNetwork, load_network
from models.sentiment.reading import plain, reading
from models.training.loop import Plan, training_device
from models.training.pretraining import Pretraining, start_lstm

FEWEST_TEXTS = 20
MOST_VALIDATION_TEXTS = 2000
FEWEST_ROWS_FOR_A_THRESHOLD = 200
LAYERS_TUNED_ON_A_CPU = 4
ENCODER_DROPOUT = 0.1
ENCODER_PLAN = Plan(epochs=4, learning_rate=1e-4, warmup=0.1, patience=2, bfloat16_on_cpu=True)
LSTM_PLAN = Plan(epochs=8, learning_rate=3e-3, weight_decay=0.05, monitor="macro F1", maximize=True)
LSTM_DROPOUTS = Dropouts(words=0.15, inputs=0.3, recurrent=0.3, outputs=0.3)


@dataclass(frozen=True)
class Trained:
    network: SentimentNetwork
    figures: dict[str, float]  # On the validation rows.
    starting_figures: dict[str, float]  # The same, before this training.
    improved: bool


def split_examples(examples: Sequence[LabelledText]) -> tuple[list[LabelledText], list[LabelledText]]:
    """Training and validation rows. Rows of one text stay on one side, whatever company they ask about."""
    keys = [zlib.crc32(plain(example.text).lower().encode()) for example in examples]
    distinct = sorted(set(keys))
    if len(distinct) < FEWEST_TEXTS:
        raise UserError(f"Training needs at least {FEWEST_TEXTS} different English texts, not {len(distinct)}.")
    if len(labels := {example.label for example in examples}) < 2:
        raise UserError(f"Every row is labelled {labels.pop()}. Add rows with other labels.")
    held_out = set(distinct[: min(len(distinct) // 5, MOST_VALIDATION_TEXTS)])
    sides: tuple[list[LabelledText], list[LabelledText]] = [], []
    for example, key in zip(examples, keys, strict=True):
        sides[key in held_out].append(example)
    return sides


def tune_encoder(
    start: Path, training: Sequence[LabelledText], validation: Sequence[LabelledText], plan: Plan
) -> Trained:
    """Continues from the model at `start`, and holds it to its own answers on any label that the rows never use."""
    torch.manual_seed(plan.seed)
    network = load_network(start)
    assert isinstance(network, SentimentEncoder)
    for layer in network.encoder.layers:
        layer.dropout = ENCODER_DROPOUT
    if training_device().type == "cpu":
        network.requires_grad_(False)
        for part in (*network.encoder.layers[-LAYERS_TUNED_ON_A_CPU:], network.outputs):
            part.requires_grad_(True)
    tokens = tokens_of(network, training)
    targets = targets_of(training)
    if unused := [place for place, label in enumerate(LABELS) if label not in {e.label for e in training}]:
        targets = _deferring(targets, as_targets(logits_of(network, tokens)), unused)
    return _train(network, Lessons(tokens, targets, torch.ones(len(training))), validation, plan, batch_size=16)


def start_sentiment_lstm(
    training: Sequence[LabelledText], pretraining: Pretraining | None, shape: LstmShape | None = None, seed: int = 0
) -> Lstm:
    if pretraining:
        pretraining = replace(pretraining, unlabelled=[reading(text, "") for text in pretraining.unlabelled])
    readings = [reading(text, entity) for text, entity, _ in training]
    return start_lstm(readings, pretraining, shape, LSTM_DROPOUTS, seed=seed)


def train_lstm(lstm: Lstm, training: Sequence[LabelledText], validation: Sequence[LabelledText], plan: Plan) -> Trained:
    torch.manual_seed(plan.seed)
    network = SentimentLstm(lstm)
    counts = Counter(example.label for example in training)
    network.outputs.bias.data = torch.tensor([counts[label] / len(training) for label in LABELS]).logit(1e-4)
    lessons = Lessons(tokens_of(network, training), targets_of(training), torch.ones(len(training)))
    return _train(network, lessons, validation, plan, batch_size=int(np.clip(len(training) // 200, 16, 128)))


def targets_of(examples: Sequence[LabelledText]) -> Tensor:
    return torch.tensor([target_of(example.label) for example in examples])


def _deferring(targets: Tensor, own: Tensor, unused: Sequence[int]) -> Tensor:
    """Where a file never says "neutral" or "off-topic", its labeller may not have had the choice."""
    targets = targets.clone()
    polarities = [place for place in unused if place < len(POLARITIES)]
    targets[:, :3] *= 1 - own[:, polarities].sum(1, keepdim=True)
    targets[:, unused] = own[:, unused]
    return targets


def _train(
    network: SentimentNetwork, lessons: Lessons, validation: Sequence[LabelledText], plan: Plan, batch_size: int
) -> Trained:
    tokens, targets = tokens_of(network, validation), targets_of(validation)
    truth = [example.label for example in validation]
    targets[:, [label not in truth for label in LABELS]] = torch.nan

    def validate() -> dict[str, float]:
        logits = logits_of(network, tokens)
        figures = figures_of(logits.sigmoid().numpy(), truth)
        return {"loss": row_losses(logits, targets).mean().item(), "macro F1": figures["macro F1"]}

    before = validate()
    after = fit_network(network, lessons, plan, batch_size, validate).best
    if len(validation) >= FEWEST_ROWS_FOR_A_THRESHOLD:
        network.threshold = unsure_threshold(logits_of(network, tokens).sigmoid().numpy(), truth)
    improved = after["loss"] < before["loss"] or after["macro F1"] > before["macro F1"]
    return Trained(network.cpu(), after, before, improved)
