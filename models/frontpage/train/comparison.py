"""Sets a new scorer beside the one that serves, on the same test rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.frontpage.items import Example
from models.frontpage.metrics import Figures
from models.frontpage.scorer import Scorer
from models.frontpage.train.builder import NetworkBuilder
from models.frontpage.train.search import latest, measured
from models.frontpage.train.splits import LEAST_OF_EACH, has_each_label


@dataclass(frozen=True)
class Comparison:
    """Each model has its figures with link and sharers, and then those from the headline alone."""

    rows: int
    new: tuple[Figures, Figures]
    serving: tuple[Figures, Figures]
    favours_serving: bool  # The serving model may have been trained on these rows.

    @property
    def is_worse(self) -> bool:
        return self.new[0].auc < self.serving[0].auc


def compare_with_serving(builder: NetworkBuilder, new: Scorer, serving: Scorer, rows: Sequence[Example]) -> Comparison:
    """Leaves out the rows that the serving model may have learned, if enough others remain."""
    related = serving.audience == new.audience
    unseen = [row for row in rows if latest([row]) > serving.seen_until]
    if related and has_each_label(unseen, LEAST_OF_EACH):
        rows = unseen
    favours_serving = related and len(unseen) < len(rows)
    return Comparison(len(rows), measured(builder, new, rows), measured(builder, serving, rows), favours_serving)
