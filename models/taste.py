"""A desk's own model: a weighted ridge regression whose cost is linear in its examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class TasteModel:
    centre: Tensor
    weights: Tensor

    def meaning(self, vectors: Tensor) -> Tensor:
        return functional.normalize(vectors - self.centre)

    def score(self, vectors: Tensor) -> Tensor:
        return self.meaning(vectors) @ self.weights


def fit_model(vectors: Tensor, targets: Sequence[float], weights: Sequence[float]) -> TasteModel:
    centre = vectors.sum(0) / (len(vectors) + 20)
    features = functional.normalize(vectors - centre)
    weighted = features.T * torch.tensor(weights)
    gram = weighted @ features + torch.eye(vectors.shape[1])
    return TasteModel(centre, torch.linalg.solve(gram, weighted @ torch.tensor(targets)))
