"""What one desk's corrections add to the shared model: a kernel machine whose reach is the corrected companies."""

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
from models.sentiment.reading import plain

SHARPNESS = 3.0
TOPIC_SHARE = 0.7


@dataclass(frozen=True, eq=False)
class Head:
    model: str  # The identity of the judge that it was fitted on.
    companies: Tensor  # (examples,), from `company_keys`
    places: Tensor  # (examples, width), from `places_of`
    pulls: Tensor  # (examples, 4): what each adds to the logits of a text just like it.
    lessons: Tensor  # (corrections,), from `lesson_keys`

    def shifts(self, pairs: Sequence[tuple[str, str]], features: Tensor) -> Tensor:  # -> (pairs, 4)
        shifts = torch.zeros(len(pairs), len(LABELS))
        companies = company_keys(pairs)
        if rows := torch.isin(companies, self.companies).nonzero()[:, 0].tolist():
            places = places_of([pairs[row] for row in rows], features[rows])
            shifts[rows] = likeness(companies[rows], places, self.companies, self.places) @ self.pulls
        return shifts

    def rests_on(self, corrections: Sequence[tuple[str, str, str]]) -> bool:
        """False once a correction that it learnt has been withdrawn, changed or erased."""
        return bool(torch.isin(self.lessons, lesson_keys(corrections)).all())

    def to_bytes(self) -> bytes:
        model = torch.tensor(list(self.model.encode()), dtype=torch.uint8)
        tensors = vars(self) | {"model": model, "places": self.places.half()}
        return safetensors.torch.save({name: tensor.contiguous() for name, tensor in tensors.items()})

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Head | None":
        """None if it is damaged too: the corrections are still stored, and the next retraining refits them."""
        try:
            tensors = safetensors.torch.load(data or b"")
            model = bytes(tensors["model"].tolist()).decode()
            return cls(model, tensors["companies"], tensors["places"].float(), tensors["pulls"], tensors["lessons"])
        except (safetensors.SafetensorError, KeyError):
            return None


def company_keys(pairs: Sequence[tuple[str, str]]) -> Tensor:
    names = (plain(entity).lstrip("$@").casefold() for _, entity in pairs)
    return torch.tensor([zlib.crc32(name.encode()) for name in names], dtype=torch.int64)


def lesson_keys(corrections: Sequence[tuple[str, str, str]]) -> Tensor:
    """Without the company, whose spelling changes when an editor gives it other names."""
    return torch.tensor([zlib.crc32(f"{label} {text}".encode()) for text, _, label in corrections], dtype=torch.int64)


def places_of(pairs: Sequence[tuple[str, str]], features: Tensor) -> Tensor:
    """Unit vectors. The judge's features say little but its verdict, so the base encoder adds the subject."""
    topics = base_encoder().embed([plain(text) for text, _ in pairs])
    return torch.cat([TOPIC_SHARE**0.5 * topics, (1 - TOPIC_SHARE) ** 0.5 * functional.normalize(features)], 1)


def likeness(companies: Tensor, places: Tensor, other_companies: Tensor, other_places: Tensor) -> Tensor:
    return (companies[:, None] == other_companies) * (SHARPNESS * (places @ other_places.T - 1)).exp()
