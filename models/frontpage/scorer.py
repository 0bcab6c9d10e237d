"""Serves, saves and loads a trained front-page model."""

import re
import string
from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, replace
from itertools import compress, groupby
from pathlib import Path
from typing import Literal

from models.errors import UserError
from models.frontpage.calibration import Calibration
from models.frontpage.headlines import doubts
from models.frontpage.items import Item, plain_item
from models.frontpage.networks.average import AverageNetwork
from models.frontpage.networks.base import Network, Vectors
from models.frontpage.networks.encoder import EncoderNetwork
from models.frontpage.networks.recurrent import HybridNetwork, LstmNetwork
from models.storage import load_model, save_model

NETWORKS: dict[str, type[Network]] = {
    kind.architecture: kind for kind in (AverageNetwork, LstmNetwork, HybridNetwork, EncoderNetwork)
}
_PUNCTUATION = "".join(set(string.punctuation + "‘’“”–—…") - set("+#$%"))
_AFTER_STOP = re.compile(r"(?<=[,:;?!]) ")


@dataclass(frozen=True)
class Attribution:
    text: str
    effect: float  # the chance with it, less the chance without
    kind: Literal["word", "domain", "sharer"] = "word"


@dataclass(frozen=True)
class Scorer:
    network: Network
    calibration: Calibration
    audience: str  # whose front page it means
    usual_rate: float
    threshold: float  # the chance from which a story counts as a pick, chosen for F-beta
    seen_until: float = 0.0  # the POSIX time of the latest story that shaped it

    def chances(self, items: Sequence[Item], vectors: Vectors | None = None) -> list[float]:
        """`vectors` are the base encoder's for these headlines. They spare some models a pass of their own."""
        if not items:
            return []
        plain = [plain_item(item) for item in items]
        if vectors is not None and any(a.headline != b.headline for a, b in zip(items, plain, strict=True)):
            vectors = None
        return self.calibration.chances(self.network.logits(self.network.read(plain, vectors))[0], plain).tolist()

    def explain(self, item: Item, untried: AbstractSet[str] = frozenset()) -> list[Attribution]:
        """Scores the item again without each of its words, its domain and each sharer. The strongest comes first.

        Words that are `untried`, in lower case, always stay in.
        """
        item = plain_item(item)
        words = [(word, word.strip(_PUNCTUATION)) for word in _words_and_names(item.headline)]
        without = {
            Attribution(bare, 0.0): replace(item, headline=" ".join(word for word, other in words if other != bare))
            for _, bare in words
            if set(bare.lower().split()) - untried
        }
        if self.network.corrected:  # A word that only keeps the text from being a fragment is no evidence.
            own, *lesser = doubts([each.headline for each in (item, *without.values())])
            without = dict(compress(without.items(), (doubt <= own for doubt in lesser)))
        if item.domain:
            without[Attribution(item.domain, 0.0, "domain")] = replace(item, domain="", path="")
        for sharer in item.sharers:
            others = tuple(other for other in item.sharers if other != sharer)
            without[Attribution(sharer, 0.0, "sharer")] = replace(item, sharers=others)
        whole, *lesser = self.chances([item, *without.values()])
        found = [replace(part, effect=whole - chance) for part, chance in zip(without, lesser, strict=True)]
        return sorted((part for part in found if abs(part.effect) > 1e-5), key=lambda part: -abs(part.effect))

    def save(self, path: Path) -> None:
        settings = {
            "task": "frontpage",
            "architecture": self.network.architecture,
            "network": self.network.settings(),
            "calibration": {"lines": self.calibration.lines},
            "facts": {
                "audience": self.audience,
                "usual_rate": self.usual_rate,
                "threshold": self.threshold,
                "seen_until": self.seen_until,
            },
        }
        save_model(path, self.network.tensors(), settings)


def _words_and_names(headline: str) -> list[str]:
    """Keeps a name such as "Stephen Hawking" whole, except in title case, where capitals mark no names."""
    words = headline.split()
    if 2 * sum(map(str.islower, words)) < len(words):
        return words
    runs = groupby(words, str.istitle)
    return [part for is_name, run in runs for part in (_AFTER_STOP.split(" ".join(run)) if is_name else run)]


def load_scorer(path: Path) -> Scorer:
    tensors, settings = load_model(path)
    if settings.get("task") != "frontpage":
        raise UserError(f"{path} is not a front-page model. `newsdesk models` lists those.")
    network = NETWORKS[settings["architecture"]].restore(settings["network"], tensors).eval().requires_grad_(False)
    calibration, facts = Calibration(settings["calibration"]["lines"]), settings["facts"]
    return Scorer(network, calibration, facts["audience"], facts["usual_rate"], facts["threshold"], facts["seen_until"])
