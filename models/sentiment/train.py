"""Trains either architecture on a user's own labels."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.errors import UserError
from models.nn.batching import TokenIds, padded, similar_length_rows
from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.sentiment.labels import LABELS, POLARITIES, LabelledText
from models.sentiment.loss import as_targets, row_losses, target_of
from models.sentiment.metrics import best_labels, figures_of, unsure_threshold
from models.sentiment.networks import SentimentEncoder, SentimentLstm, SentimentNetwork, load_network
from models.sentiment.reading import plain, reading
from models.training.loop import History, Plan, fit, training_device
from models.training.pretraining import Pretraining, start_lstm
from models.training.splits import hold_out

FEWEST_TEXTS = 20
MOST_VALIDATION_TEXTS = 2000
FEWEST_ROWS_FOR_A_THRESHOLD = 200
LAYERS_TUNED_ON_A_CPU = 4
ENCODER_DROPOUT = 0.1
ENCODER_PLAN = Plan(epochs=4, learning_rate=1e-4, warmup=0.1, patience=2, bfloat16_on_cpu=True)
LSTM_PLAN = Plan(epochs=8, learning_rate=3e-3, weight_decay=0.05, monitor="macro F1", maximize=True)
LSTM_DROPOUTS = Dropouts(words=0.15, inputs=0.3, recurrent=0.3, outputs=0.3)


class WeightedRows(NamedTuple):
    tokens: Sequence[TokenIds]
    targets: Tensor  # (rows, 4), as `loss` describes them
    weights: Tensor  # (rows,)


@dataclass(frozen=True)
class Trained:
    network: SentimentNetwork
    figures: dict[str, float]  # On the validation rows.
    improved: bool  # It ended better than it started.


def split_examples(examples: Sequence[LabelledText]) -> tuple[list[LabelledText], list[LabelledText]]:
    """Returns training and validation rows. Rows of one text stay on one side, whatever company they ask about."""
    if (texts := len(set(map(_text_key, examples)))) < FEWEST_TEXTS:
        raise UserError(f"Training needs at least {FEWEST_TEXTS} different English texts, not {texts}.")
    if len(labels := {example.label for example in examples}) < 2:
        raise UserError(f"Every row is labelled {labels.pop()}. Add rows with other labels.")
    return hold_out(examples, 0.2, _text_key, lambda example: example.label, MOST_VALIDATION_TEXTS)


def tune_encoder(
    start: Path, training: Sequence[LabelledText], validation: Sequence[LabelledText], plan: Plan
) -> Trained:
    """Continues from the model at `start`, and holds it to its own answers on any label that the rows never use."""
    torch.manual_seed(plan.seed)
    network = load_network(start)
    assert isinstance(network, SentimentEncoder)
    network.encoder.set_dropout(ENCODER_DROPOUT)
    if training_device().type == "cpu":
        network.requires_grad_(False)
        for part in (*network.encoder.layers[-LAYERS_TUNED_ON_A_CPU:], network.outputs):
            part.requires_grad_(True)
    tokens = tokens_of(network, training)
    targets = targets_of(training)
    if unused := [place for place, label in enumerate(LABELS) if label not in {e.label for e in training}]:
        targets = _deferring(targets, as_targets(logits_of(network, tokens)), unused)
    return _train(network, WeightedRows(tokens, targets, torch.ones(len(training))), validation, plan, batch_size=16)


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
    rows = WeightedRows(tokens_of(network, training), targets_of(training), torch.ones(len(training)))
    return _train(network, rows, validation, plan, batch_size=int(np.clip(len(training) // 200, 16, 128)))


def fit_network(
    network: SentimentNetwork,
    rows: WeightedRows,
    plan: Plan,
    batch_size: int,
    validate: Callable[[], Mapping[str, float]] | None = None,
    groups: Sequence[dict[str, Any]] | None = None,
) -> History:
    device = training_device()

    def loss(batch: list[int]) -> Tensor:
        logits = network(padded([rows.tokens[row] for row in batch]).to(device))
        return (row_losses(logits, rows.targets[batch].to(device)) * rows.weights[batch].to(device)).sum() / batch_size

    def batches(epoch: int) -> list[list[int]]:
        return similar_length_rows(map(len, rows.tokens), batch_size, shuffle=True)

    identity = padded(rows.tokens).numpy().tobytes(), rows.targets.numpy().tobytes(), batch_size
    return fit(network, batches, loss, validate, plan, name="Sentiment", groups=groups, data=identity)


def validation_figures(network: SentimentNetwork, examples: Sequence[LabelledText]) -> dict[str, float]:
    """Measures the loss and the macro F1. The loss leaves out any label that these rows never use."""
    logits, targets = logits_of(network, tokens_of(network, examples)), targets_of(examples)
    truth = [example.label for example in examples]
    targets[:, [label not in truth for label in LABELS]] = torch.nan
    macro_f1 = figures_of(logits.sigmoid().numpy(), truth)["macro F1"]
    return {"loss": row_losses(logits, targets).mean().item(), "macro F1": macro_f1}


def choose_threshold(network: SentimentNetwork, examples: Sequence[LabelledText]) -> None:
    scores = logits_of(network, tokens_of(network, examples)).sigmoid().numpy()
    truth = [example.label for example in examples]
    network.threshold = unsure_threshold(scores, best_labels(scores, truth) != truth)


def tokens_of(network: SentimentNetwork, examples: Sequence[LabelledText]) -> Sequence[TokenIds]:
    return network.tokenize((text, entity) for text, entity, _ in examples)


@torch.no_grad()
def logits_of(network: SentimentNetwork, tokens: Sequence[TokenIds]) -> Tensor:
    device = training_device()
    network.to(device).eval()
    logits = torch.empty(len(tokens), len(LABELS))
    with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
        for batch in similar_length_rows(map(len, tokens)):
            logits[batch] = network(padded([tokens[row] for row in batch]).to(device)).float().cpu()
    return logits


def targets_of(examples: Sequence[LabelledText]) -> Tensor:
    return torch.tensor([target_of(example.label) for example in examples])


def _text_key(example: LabelledText) -> str:
    return plain(example.text).lower()


def _deferring(targets: Tensor, own: Tensor, unused: Sequence[int]) -> Tensor:
    """Where a file never says "neutral" or "off-topic", its labeller may not have had the choice."""
    targets = targets.clone()
    polarities = [place for place in unused if place < len(POLARITIES)]
    targets[:, :3] *= 1 - own[:, polarities].sum(1, keepdim=True)
    targets[:, unused] = own[:, unused]
    return targets


def _train(
    network: SentimentNetwork, rows: WeightedRows, validation: Sequence[LabelledText], plan: Plan, batch_size: int
) -> Trained:
    before = validation_figures(network, validation)
    after = fit_network(network, rows, plan, batch_size, lambda: validation_figures(network, validation)).best
    if len(validation) >= FEWEST_ROWS_FOR_A_THRESHOLD:
        choose_threshold(network, validation)
    improved = after["loss"] < before["loss"] or after["macro F1"] > before["macro F1"]
    return Trained(network.cpu(), after, improved)
