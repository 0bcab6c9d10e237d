"""Fine-tunes an LSTM, pretrained or not, on labelled texts."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn import functional

from models.classifier.model import Classifier
from models.errors import UserError
from models.nn.batching import similar_length_rows
from models.nn.lstm import Dropouts, Lstm
from models.training.loop import History, Plan, fit, training_device
from models.training.splits import hold_out

PLAN = Plan(epochs=10, learning_rate=2e-3, warmup=0.1, patience=4, monitor="error", bfloat16_on_cpu=True)
DROPOUTS = Dropouts(words=0.2, inputs=0.3, recurrent=0.3, outputs=0.3)


class Labelled(NamedTuple):
    text: str
    label: str


def split_rows(rows: Sequence[Labelled], share: float = 0.1, seed: int = 0) -> tuple[list[Labelled], list[Labelled]]:
    return hold_out(rows, share, lambda row: row.text, lambda row: row.label, seed=seed)


def fine_tune(
    lstm: Lstm, training: Sequence[Labelled], validation: Sequence[Labelled], plan: Plan = PLAN, batch_size: int = 32
) -> tuple[Classifier, History]:
    labels = sorted({row.label for row in training})
    if unseen := {row.label for row in validation} - set(labels):
        raise UserError(f"The label {min(unseen)!r} has no training rows. Add some, or correct its spelling.")
    classifier = Classifier(lstm, labels)
    numbers = {label: number for number, label in enumerate(labels)}
    texts, held_texts = (classifier.encode([row.text for row in rows]) for rows in (training, validation))
    truth, held_truth = (torch.tensor([numbers[row.label] for row in rows]) for rows in (training, validation))

    def loss(rows: list[int]) -> torch.Tensor:
        logits = classifier([texts[row] for row in rows])
        return functional.cross_entropy(logits, truth[rows].to(training_device(), non_blocking=True))

    def validate() -> dict[str, float]:
        logits = classifier.logits(held_texts)
        return {
            "loss": functional.cross_entropy(logits, held_truth).item(),
            "error": (logits.argmax(1) != held_truth).float().mean().item(),
        }

    history = fit(
        classifier,
        lambda epoch: similar_length_rows(map(len, texts), batch_size, 512 * batch_size, shuffle=True),
        loss,
        validate,
        plan,
        name="Classifier",
        data=[*training, *validation, batch_size],
    )
    return classifier, history
