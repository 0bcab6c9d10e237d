"""Why a story ranks where it does, in one line."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.ranking import Ranked, Taste, rank
from core.stories import Story


@dataclass(frozen=True, slots=True)
class Fit:
    percentile: float | None  # the share of the desk's recent stories that score lower; None with too few of them
    reason: str
    chance: float | None  # of a like; None until the desk is calibrated


def reasons(taste: Taste, ranked: Sequence[Ranked]) -> list[str]:
    return [f"{item.story.chance:.0%} front-page chance" for item in ranked]


def fit_of(taste: Taste, story: Story) -> Fit | None:
    if not taste.learned:
        return None
    ranked = rank(taste, [story], taste.now)
    others = rank(taste, taste.background, taste.now)
    percentile = sum(other.score < ranked[0].score for other in others) / len(others) if others else None
    return Fit(percentile, reasons(taste, ranked)[0], None)
