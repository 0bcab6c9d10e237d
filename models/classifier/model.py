"""Labels a text by what an LSTM reads in it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from models.errors import UserError
from models.nn.batching import similar_length_rows
from models.nn.lstm import Lstm
from models.storage import load_model, save_model

TASK = "classifier"


class Classifier(nn.Module):
    def __init__(self, lstm: Lstm, labels: Sequence[str]) -> None:
        super().__init__()
        self.lstm = lstm
        self.labels = list(labels)
        self.head = nn.Linear(lstm.features, len(labels))
        # From zero, the head's first gradients cannot scramble pretrained weights.
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def encode(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [self.lstm.vocabulary.encode(text) for text in texts]

    def forward(self, encoded: Sequence[np.ndarray]) -> Tensor:  # (texts, labels)
        return self.head(self.lstm.read(self.lstm.pad(encoded)))

    @torch.no_grad()
    def logits(self, encoded: Sequence[np.ndarray]) -> Tensor:
        """Takes any number of texts, and returns their logits in order, on the CPU."""
        logits = torch.empty(len(encoded), len(self.labels))
        for rows in similar_length_rows(map(len, encoded), tokens=65_536 if self.head.weight.is_cuda else 8192):
            logits[rows] = self([encoded[row] for row in rows]).float().cpu()
        return logits

    def scores(self, texts: Sequence[str]) -> list[dict[str, float]]:
        return [dict(zip(self.labels, row, strict=True)) for row in self.logits(self.encode(texts)).softmax(1).tolist()]

    def answers(self, texts: Sequence[str]) -> list[str]:
        return [self.labels[number] for number in self.logits(self.encode(texts)).argmax(1).tolist()]

    def save(self, path: Path) -> None:
        save_model(path, self.state_dict(), {"task": TASK, "labels": self.labels, "lstm": self.lstm.settings()})


def load_classifier(path: Path) -> Classifier:
    tensors, settings = load_model(path)
    if settings.get("task") != TASK:
        raise UserError(f"{path} is another kind of model. Make a classifier with `newsdesk train classifier`.")
    classifier = Classifier(Lstm.from_settings(settings["lstm"]), settings["labels"])
    classifier.load_state_dict(tensors)
    return classifier.eval()
