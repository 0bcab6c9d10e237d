"""Makes the shipped scorer: python -m recipes.frontpage.train models/shipped/frontpage.safetensors"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from models.frontpage.items import HACKER_NEWS, Example
from models.frontpage.metrics import auc, calibration_error
from models.frontpage.networks.base import Network
from models.frontpage.outcomes import Floats, Outcomes
from models.frontpage.scorer import load_scorer
from models.frontpage.train.builder import NetworkBuilder, Resources
from models.frontpage.train.distillation import teacher_encoder
from models.frontpage.train.recipe import recipe_for
from models.frontpage.train.search import calibrated, held_out_chances, latest
from recipes.frontpage.data import PARTS, examples, posted, year_of

RECIPE = recipe_for("encoder", teachers=2, layers=1, epochs=3, learning_rate=1e-3, half_life=1.5)
HELD_OUT_FROM = 2019  # Unfiltered rows from this year on only calibrate.


def resources() -> Resources:
    return Resources(teachers=[teacher_encoder("intfloat/e5-small-v2"), teacher_encoder("frozen")])


def main(path: Path) -> None:
    unfiltered = examples("hn", "unfiltered")
    held_out = [row for row in unfiltered if year_of(row) >= HELD_OUT_FROM]
    rows = [row for part in PARTS for row in examples("hn", part)] + unfiltered[: -len(held_out)]
    rows.sort(key=posted)
    builder = NetworkBuilder(rows, resources())
    network, _ = builder.fit(RECIPE, rows)
    network.corrected = True
    replace(calibrated(builder, network, held_out, HACKER_NEWS), seen_until=latest(rows)).save(path)
    labels = Outcomes.of(held_out).labels
    views = chances_by_other_years(load_scorer(path).network, held_out)
    for name, chances in zip(("With link and sharer", "Headline alone"), views, strict=True):
        print(f"{name}: calibration error {calibration_error(labels, chances):.3f}, AUC {auc(labels, chances):.3f}")


def chances_by_other_years(network: Network, rows: Sequence[Example]) -> Floats:
    """Scores each year with a calibration that was fitted on the others: with link and sharer, and without."""
    builder = NetworkBuilder(rows)
    years = []
    for year in sorted(set(map(year_of, rows))):
        scorer = calibrated(builder, network, [row for row in rows if year_of(row) != year], HACKER_NEWS)
        years.append(held_out_chances(builder, scorer, [row for row in rows if year_of(row) == year]))
    return np.concatenate(years, 1)


if __name__ == "__main__":
    typer.run(main)
