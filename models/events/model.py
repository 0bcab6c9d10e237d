"""Gives the chance that two stories tell one event."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from models.events.contrast import contrast
from models.events.features import PairFeatures, Report
from models.events.neighbours import Floats, Rows
from models.events.terms import Lexicon
from models.nn.packing import pack, unpack
from models.storage import load_model, save_model
from models.versions import SHIPPED_FOLDER

CONTRASTING = -0.5  # It stands for a chance, so that one such pair cancels a sure one in a mean.

_WORTH_CHECKING = 0.2
_PAIRS_AT_ONCE, _PAIRS_IN_NETWORK = 8192, 1024


class Pairs(NamedTuple):
    """Lists pairs of row numbers, the lower first, with the chance of each. Any other pair has none."""

    a: Rows
    b: Rows
    chances: Floats


class PairNetwork(nn.Module):
    """Averages several small networks, since one of them alone varies with its seed."""

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int, members: int, hidden: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.hidden = nn.Linear(features, members * hidden)
        self.direct = nn.Linear(features, members)
        self.outputs = nn.Parameter(0.1 * torch.randn(members, hidden))

    def forward(self, features: Tensor) -> Tensor:  # (pairs, features) -> (pairs, members), logits
        scaled = ((features - self.centre) / self.spread).clamp(-5, 8)
        units = self.hidden(scaled).relu().unflatten(1, self.outputs.shape)
        return self.direct(scaled) + (units * self.outputs).sum(2)


class EventModel:
    def __init__(self, lexicon: Lexicon, network: PairNetwork) -> None:
        self.lexicon = lexicon
        self.network = network.eval()

    def pairs(self, reports: Sequence[Report], against: int = 0) -> Pairs:
        """Scores the likely pairs. With `against`, just those of one of so many first reports and a later one."""
        features = PairFeatures(self.lexicon, reports)
        a, b = features.neighbours.pairs()
        if against:
            across = (a < against) & (b >= against)
            a, b = a[across], b[across]
        chances = np.empty(len(a), np.float32)
        with torch.inference_mode():
            for start in range(0, len(a), _PAIRS_AT_ONCE):
                some = slice(start, start + _PAIRS_AT_ONCE)
                blocks = torch.from_numpy(features.of(a[some], b[some])).split(_PAIRS_IN_NETWORK)
                chances[some] = torch.cat([self.network(block) for block in blocks]).mean(1).sigmoid().numpy()
        for at in np.flatnonzero(chances >= _WORTH_CHECKING):
            if contrast(self.lexicon, features.terms[a[at]], features.terms[b[at]]):
                chances[at] = CONTRASTING
        return Pairs(a, b, chances)

    def save(self, path: Path) -> None:
        lexicon = {"stems": self.lexicon.stems, "usages": self.lexicon.usages, "answers": self.lexicon.answers}
        meanings = pack({"meanings": torch.from_numpy(self.lexicon.meanings)})
        save_model(path, self.network.state_dict() | meanings, {"task": "events", "lexicon": lexicon})


def load_event_model(path: Path) -> EventModel:
    packed, settings = load_model(path)
    tensors = unpack(packed)
    meanings = tensors.pop("meanings").numpy()
    network = PairNetwork(len(tensors["centre"]), *tensors["outputs"].shape)
    network.load_state_dict(tensors)
    lexicon = settings["lexicon"]
    return EventModel(Lexicon(lexicon["stems"], lexicon["usages"], lexicon["answers"], meanings), network)


@cache
def event_model() -> EventModel:
    return load_event_model(SHIPPED_FOLDER / "events.safetensors")
