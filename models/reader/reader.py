"""Serves the reader."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.errors import UserError
from models.language import is_english
from models.nn.int8 import use_int8
from models.nn.packing import unpack
from models.nn.task_encoder import TaskEncoder
from models.reader.labels import BEATS, KINDS, LEVELS, MEANING_WIDTH, PLAIN_PROFILE, USUAL_SIGNIFICANCE
from models.reader.network import FEATURES, ReaderNetwork, ReaderOutputs, reader_input, significance_of, vectors_of
from models.storage import load_model, save_model
from models.versions import SHIPPED_FOLDER

# News puts its point first, but an abstract opens with background, so a long summary on science is read further.
LONG_SUMMARY, LATER_PASSAGES = 600, (220, 440)  # characters
MAY_BE_SCIENCE = 0.1
_SCIENCE = len(KINDS) + BEATS.index("science")


class Readings(NamedTuple):
    vectors: Tensor  # (stories, width), of unit length
    significance: Tensor  # (stories,), from 0 to 1
    profiles: Tensor  # (stories, kinds + beats)
    features: Tensor  # (stories, FEATURES), to which an operator's significance is fitted
    english: list[bool]  # Any other story gets the usual significance, and a plain profile.


class Reader:
    """Holds the shipped network, with the last layer of significance that serves: its own, or an operator's."""

    def __init__(self, network: ReaderNetwork, levels: nn.Linear | None = None) -> None:
        self.network = network
        self.levels = levels or network.levels
        self.identity = _digest(network.projection.weight, self.levels.weight, self.levels.bias)

    @torch.no_grad()
    def read(self, texts: Sequence[tuple[str, str]]) -> Readings:
        """Reads each headline with its summary, which may be empty."""
        outputs = self._outputs(texts)
        vectors, features = outputs.vectors, outputs.features
        profiles = torch.cat([outputs.kinds.softmax(1), outputs.beats.softmax(1)], 1)
        significance = significance_of(self.levels(features))
        english = [is_english(headline) for headline, _ in texts]
        unreadable = ~torch.tensor(english, dtype=torch.bool)
        significance[unreadable], profiles[unreadable] = USUAL_SIGNIFICANCE, torch.tensor(PLAIN_PROFILE)
        science = (profiles[:, _SCIENCE] >= MAY_BE_SCIENCE) & ~unreadable
        if rows := [row for row, (_, summary) in enumerate(texts) if len(summary) > LONG_SUMMARY and science[row]]:
            vectors[rows] = self._read_further([texts[row] for row in rows], vectors[rows])
        return Readings(vectors, significance, profiles, features, english)

    def _read_further(self, texts: Sequence[tuple[str, str]], openings: Tensor) -> Tensor:
        """Averages each opening's vector with those of the headline and each later passage."""
        later = [(headline, text[text.find(" ", at) + 1 :]) for headline, text in texts for at in LATER_PASSAGES]
        total = openings + self._outputs(later).vectors.unflatten(0, (len(texts), -1)).sum(1)
        return vectors_of(*total.tensor_split([MEANING_WIDTH], 1))

    def _outputs(self, texts: Sequence[tuple[str, str]]) -> ReaderOutputs:
        encoder = self.network.encoder
        tokens = encoder.tokenize([reader_input(*text) for text in texts])
        return self.network.outputs(*encoder.first_and_mean(tokens))

    def save_significance(self, path: Path) -> None:
        settings = {"task": "significance", "reader": _digest(self.network.hidden.weight)}
        save_model(path, self.levels.state_dict(), settings)


def load_reader(path: Path) -> Reader:
    """Loads the shipped reader, or puts an operator's significance on top of it."""
    shipped = _shipped_network()
    if path.parent == SHIPPED_FOLDER:
        return Reader(shipped)
    tensors, settings = load_model(path)
    if settings.get("task") != "significance" or settings["reader"] != _digest(shipped.hidden.weight):
        raise UserError(f"{path} does not fit this release's reader. Run `newsdesk train significance` again.")
    levels = nn.Linear(FEATURES, LEVELS)
    levels.load_state_dict(tensors)
    return Reader(shipped, levels.requires_grad_(False))


def load_network(path: Path) -> ReaderNetwork:
    tensors, settings = load_model(path)
    network = ReaderNetwork(TaskEncoder.from_settings(settings["encoder"]))
    network.load_state_dict(unpack(tensors), assign=True)
    return network.eval().requires_grad_(False)


@cache
def _shipped_network() -> ReaderNetwork:
    network = load_network(SHIPPED_FOLDER / "significance.safetensors")
    use_int8(network.encoder.layers)
    return network


def _digest(*weights: Tensor) -> str:
    return hashlib.sha256(b"".join(tensor.detach().numpy().tobytes() for tensor in weights)).hexdigest()[:16]
