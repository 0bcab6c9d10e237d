"""The chance that two headlines, close in meaning and free of conflict, report one event."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from operator import mul
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.events.conflicts import Claims, Lexicon, read_claims
from models.events.wording import stems_of, wording_key
from models.versions import SHIPPED_FOLDER

SHIPPED = SHIPPED_FOLDER / "merging.safetensors"

# Reports of the day's trading differ from day to day in a word or two.
_MARKET_WRAP = re.compile(
    r"(?i)\b(?:stocks|futures|forex|fx|yields|treasuries|markets|wall st(?:reet)?|nikkei|ftse|dow|s&p|index"
    r"|(?:asian?|australian?|china|european|hong kong|indian|seoul|tokyo) shares|money rates"
    r"|shilling|rupee|bunds|(?:dollar|euro|yen|oil|gold) (?:prices )?(?:ris|fall|slip|gain|edg|eas|dip|drop)\w+)\b"
)
_NOTICE = re.compile(
    r"(?i)\b(?:conference call|earnings call|webcast|regulatory announcement|trad(?:e|ing) (?:halt|res))"
)
_SEGMENT_END = re.compile(r" [-–—|·] |: |[()\[\]]")
_LESSON = stems_of("how why what guide tutorial learn beginner introduction course using tips basics example review")
_TENTATIVE = re.compile(
    r"(?i)\b(?:talks|near(?:s|ing)?|consider\w*|mulls?|weighs?|(?:un)?likely|may|might|[cw]ould|seeks?|explor\w+"
    r"|rumou?r\w*|propos\w+|bid|(?:expected|set|about|close|poised) to|tomorrow|ahead of)\b"
)


@dataclass(frozen=True, slots=True)
class Telling:
    headline: str
    claims: Claims
    vector: NDArray[np.float32]
    market_wrap: bool


@dataclass(frozen=True)
class EventModel:
    lexicon: Lexicon
    # A direction in the encoder's space: look-alikes are mostly one event among deaths, and seldom among tutorials.
    subject: NDArray[np.float32]
    weights: tuple[float, ...]  # one for each of `pair_features`
    offset: float

    def read(self, headline: str, vector: NDArray[np.float32]) -> Telling:
        return Telling(headline, read_claims(headline, self.lexicon), vector, bool(_MARKET_WRAP.search(headline)))

    def chance(self, features: Sequence[float], vectors: NDArray[np.float32]) -> float:
        """`vectors` is the sum of the two."""
        subject = float(vectors @ self.subject) if vectors.shape == self.subject.shape else 0.0
        return 1 / (1 + math.exp(-(self.offset + subject + sum(map(mul, self.weights, features)))))

    def save(self, path: Path) -> None:
        import torch

        from models.storage import save_model

        tensors = {
            "lexicon": torch.tensor(list(self.lexicon.values())).half(),
            "subject": torch.from_numpy(self.subject),
            "weights": torch.tensor((*self.weights, self.offset)),
        }
        save_model(path, tensors, {"stems": " ".join(self.lexicon)})


@cache
def event_model() -> EventModel:
    from models.storage import load_model

    tensors, settings = load_model(SHIPPED)
    lexicon = dict(zip(settings["stems"].split(), map(tuple, tensors["lexicon"].tolist()), strict=True))
    *weights, offset = tensors["weights"].tolist()
    return EventModel(lexicon, tensors["subject"].numpy(), tuple(weights), offset)


def pair_features(a: Telling, b: Telling, days_apart: float, one_publisher: bool) -> tuple[float, ...]:
    short, long = sorted((a.claims, b.claims), key=lambda claims: (claims.information, claims.letters))
    only_short, only_long = short.beyond(long), long.beyond(short)
    shared = {stem: rarity for stem, rarity in short.rarities.items() if stem not in only_short}
    figures = set(short.wording.figures).difference(short.figures_beyond(long))
    words, more_words = ([word.lower() for word in claims.wording.words] for claims in (short, long))
    phrasing = len({*pairwise(words)} & {*pairwise(more_words)}) / max(1, len(words) - 1)
    return (
        # A running story turns within a day or two, and one site's look-alikes are mostly parts of a series.
        days_apart,
        one_publisher,
        # What the two have in common
        float(a.vector @ b.vector),
        len({*words} & {*more_words}) / max(1, len({*words, *more_words})),
        math.log(0.5 + sum(rarity for stem, rarity in shared.items() if stem not in short.names)),
        math.log(0.5 + sum(rarity for stem, rarity in shared.items() if stem in short.names)),
        not short.names.isdisjoint(long.names),
        not short.answers.isdisjoint(long.answers),
        any(figure.kind != "year" for figure in figures),
        any(figure.kind == "year" for figure in figures),
        _is_part(a, b) or _is_part(b, a),
        bool(figures) and short.wording.figures == long.wording.figures and not only_short and not only_long,
        # What sets them apart
        phrasing if only_short and only_long else 0.0,  # one template, filled in twice
        math.log(1 + len(only_long)),
        sum(long.rarities[stem] for stem in only_long) / (long.information + 0.01),
        max(0, min(len(only_short), len(only_long)) - 2),
        sum(next(iter(claims.rarities), "") in only for claims, only in ((short, only_short), (long, only_long))),
        bool(short.names_beyond(long) and long.names_beyond(short)),
        bool(short.answers - long.answers),
        bool(_TENTATIVE.search(a.headline)) != bool(_TENTATIVE.search(b.headline)),
        # Their kind
        sum(not _LESSON.isdisjoint(claims.rarities) for claims in (short, long)),
        a.market_wrap + b.market_wrap,
        any(_NOTICE.search(telling.headline) for telling in (a, b)),
        sum(telling.headline.endswith("?") for telling in (a, b)),
    )


def _is_part(short: Telling, long: Telling) -> bool:
    """The whole of a telling headline, with a subtitle or a site's name added."""
    if len(short.claims.rarities) < 3 or short.claims.information < 1.8 or len(short.headline) >= len(long.headline):
        return False
    return wording_key(short.headline) in map(wording_key, _SEGMENT_END.split(long.headline))
