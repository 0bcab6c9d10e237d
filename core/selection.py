"""Which of the ranked stories make a digest."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.ranking import Ranked, Taste
from core.reasons import reasons
from core.stories import Story


@dataclass(frozen=True, slots=True)
class Slot:
    story: Story
    score: float
    reason: str
    exploring: bool


def select_digest(taste: Taste, ranked: Sequence[Ranked], size: int, seed: int | str) -> list[Slot]:
    chosen = ranked[:size]
    return [
        Slot(item.story, item.score, reason, len(ranked) > size > 2 and position == size - 1)
        for position, (item, reason) in enumerate(zip(chosen, reasons(taste, chosen), strict=True))
    ]
