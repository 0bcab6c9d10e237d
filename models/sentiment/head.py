"""Applies one desk's corrections to the shared model, by a kernel machine that reaches only their companies."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import safetensors
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from models.nn.encoder import base_encoder
from models.sentiment.labels import LABELS
from models.sentiment.reading import first_name, plain

SHARPNESS = 3.0
TOPIC_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Head:
    model: str  # The identity of the model that it was fitted on.
    companies: Tensor  # (examples,), from `company_keys`
    vectors: Tensor  # (examples, width), from `vectors_of`
    coefficients: Tensor  # (examples, 4): what each adds to the logits of a text just like it.
    corrections: Tensor  # (corrections,), from `correction_keys`

    def shifts(self, pairs: Sequence[tuple[str, str]], features: Tensor) -> Tensor:  # -> (pairs, 4)
        shifts = torch.zeros(len(pairs), len(LABELS))
        companies = company_keys(pairs)
        if rows := torch.isin(companies, self.companies).nonzero()[:, 0].tolist():
            vectors = vectors_of([pairs[row] for row in rows], features[rows])
            shifts[rows] = kernel_between(companies[rows], vectors, self.companies, self.vectors) @ self.coefficients
        return shifts

    def rests_on(self, corrections: Sequence[tuple[str, str, str]]) -> bool:
        """Says whether every correction that it learnt still stands."""
        return bool(torch.isin(self.corrections, correction_keys(corrections)).all())

    def to_bytes(self) -> bytes:
        tensors = {
            "model": torch.tensor(list(self.model.encode()), dtype=torch.uint8),
            "companies": self.companies,
            "places": self.vectors.half(),
            "pulls": self.coefficients,
            "lessons": self.corrections,
        }
        return safetensors.torch.save({name: tensor.contiguous() for name, tensor in tensors.items()})

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Head | None":
        """Returns None for a damaged head too: the corrections are still stored, and retraining refits them."""
        try:
            tensors = safetensors.torch.load(data or b"")
            model = bytes(tensors["model"].tolist()).decode()
            return cls(model, tensors["companies"], tensors["places"].float(), tensors["pulls"], tensors["lessons"])
        except (safetensors.SafetensorError, KeyError):
            return None


def company_keys(pairs: Sequence[tuple[str, str]]) -> Tensor:
    names = (first_name(plain(entity)).lstrip("$@").casefold() for _, entity in pairs)
    return torch.tensor([zlib.crc32(name.encode()) for name in names], dtype=torch.int64)


def correction_keys(corrections: Sequence[tuple[str, str, str]]) -> Tensor:
    """Hashes each without its company, whose spelling changes when an editor gives it other names."""
    return torch.tensor([zlib.crc32(f"{label} {text}".encode()) for text, _, label in corrections], dtype=torch.int64)


def vectors_of(pairs: Sequence[tuple[str, str]], features: Tensor) -> Tensor:
    """Returns unit vectors. The model's features say little but its label, so the base encoder adds the subject."""
    topics = base_encoder().embed([plain(text) for text, _ in pairs])
    return torch.cat([TOPIC_SHARE**0.5 * topics, (1 - TOPIC_SHARE) ** 0.5 * functional.normalize(features)], 1)


def kernel_between(companies: Tensor, vectors: Tensor, other_companies: Tensor, other_vectors: Tensor) -> Tensor:
    return (companies[:, None] == other_companies) * (SHARPNESS * (vectors @ other_vectors.T - 1)).exp()
