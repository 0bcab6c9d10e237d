"""The chance that two headlines, close in meaning and free of conflict, report one event."""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.conflicts import Claims, Lexicon, read_claims
from models.versions import SHIPPED_FOLDER
from models.wording import stems_of

SHIPPED = SHIPPED_FOLDER / "merging.safetensors"

# Reports of the day's trading differ from day to day in a word or two.
MARKET_WRAP = re.compile(
    r"(?i)\b(?:stocks|futures|forex|fx|yields|treasuries|markets|wall st(?:reet)?|nikkei|ftse|dow|s&p|index"
    r"|(?:asian?|australian?|china|european|hong kong|indian|seoul|tokyo) shares|money rates"
    r"|shilling|rupee|bunds|(?:dollar|euro|yen|oil|gold) (?:prices )?(?:ris|fall|slip|gain|edg|eas|dip|drop)\w+)\b"
)
_NOTICE = re.compile(
    r"(?i)\b(?:conference call|earnings call|webcast|regulatory announcement|trad(?:e|ing) (?:halt|res))"
)
_CASHTAG = re.compile(r"\$[A-Z]")
_LESSON = stems_of("how why what guide tutorial learn beginner introduction course using tips basics example")
_TENTATIVE = stems_of("talks near consider mull weigh likely unlikely may might could seek explore rumor propose bid")


@dataclass(frozen=True, slots=True)
class Telling:
    headline: str
    claims: Claims
    vector: NDArray[np.float32]
    eventfulness: float


@dataclass(frozen=True)
class EventModel:
    lexicon: Lexicon
    # A direction in the encoder's space, then an offset: news has its look-alikes within days, an essay at any time.
    eventfulness: NDArray[np.float32]
    weights: tuple[float, ...]  # one for each of `pair_features`, then an offset

    def read(self, headline: str, vector: NDArray[np.float32]) -> Telling:
        direction, offset = self.eventfulness[:-1], self.eventfulness[-1]
        eventfulness = offset + (vector @ direction if vector.shape == direction.shape else 0.0)
        return Telling(headline, read_claims(headline, self.lexicon), vector, float(eventfulness))

    def chance(self, a: Telling, b: Telling) -> float:
        logit = sum(weight * value for weight, value in zip(self.weights, (*pair_features(a, b), 1.0), strict=True))
        return 1 / (1 + math.exp(-logit))

    def save(self, path: Path) -> None:
        import torch

        from models.storage import save_model

        tensors = {
            "lexicon": torch.tensor(list(self.lexicon.values())).half(),
            "eventfulness": torch.from_numpy(self.eventfulness),
            "weights": torch.tensor(self.weights),
        }
        save_model(path, tensors, {"stems": " ".join(self.lexicon)})


@cache
def event_model() -> EventModel:
    from models.storage import load_model

    tensors, settings = load_model(SHIPPED)
    lexicon = dict(zip(settings["stems"].split(), map(tuple, tensors["lexicon"].tolist()), strict=True))
    return EventModel(lexicon, tensors["eventfulness"].numpy(), tuple(tensors["weights"].tolist()))


def pair_features(a: Telling, b: Telling) -> tuple[float, ...]:
    short, long = sorted((a.claims, b.claims), key=lambda claims: (claims.information, claims.letters))
    only_short, only_long = short.beyond(long), long.beyond(short)
    shared = {stem: rarity for stem, rarity in short.rarities.items() if stem not in only_short}
    added_short = sum(short.rarities[stem] for stem in only_short)
    figures = set(short.wording.figures).difference(short.figures_beyond(long))
    return (
        float(a.vector @ b.vector),
        (a.eventfulness + b.eventfulness) / 2,
        added_short / (short.information + 0.01),
        not only_short or not only_long,
        math.log(0.5 + sum(shared.values())),
        max(shared.values(), default=0.0),
        math.log(0.5 + sum(rarity for stem, rarity in shared.items() if stem not in short.names)),
        any(figure.kind != "year" and len(figure.text) > 1 for figure in figures),
        _TENTATIVE.isdisjoint(short.rarities) != _TENTATIVE.isdisjoint(long.rarities),
        sum(not _LESSON.isdisjoint(claims.rarities) for claims in (short, long)),
        sum(bool(MARKET_WRAP.search(telling.headline)) for telling in (a, b)),
        all(_CASHTAG.search(telling.headline) for telling in (a, b)),
        not only_short and not only_long,
        max(0, min(len(only_short), len(only_long)) - 2),
        bool(short.names_beyond(long) and long.names_beyond(short)),
        not short.names.isdisjoint(long.names),
        short.information,
        any(_NOTICE.search(telling.headline) for telling in (a, b)),
        sum(next(iter(claims.rarities), "") in only for claims, only in ((short, only_short), (long, only_long))),
        sum(telling.headline.endswith("?") for telling in (a, b)),
    )
