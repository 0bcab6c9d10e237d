"""Measures what the headline model does for the scorer: python -m benchmarks.frontpage_headlines HEAD [DUDS...]

Each of DUDS has a text a line. HEAD keeps a scorer trained on the latest of hn's `train`, and is made if missing.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from core.inference.score_report import CLEAR_ODDS
from models.frontpage.headlines import are_headlines
from models.frontpage.items import HACKER_NEWS, Example, Item
from models.frontpage.metrics import auc, calibration_error, interval, resampled_aucs
from models.frontpage.outcomes import Floats, Outcomes, log_odds
from models.frontpage.scorer import Scorer, load_scorer
from models.frontpage.train.builder import NetworkBuilder
from models.frontpage.train.recipe import recipe_for
from models.frontpage.train.search import calibrated, held_out_chances
from models.versions import SHIPPED_FOLDER
from recipes.corpus import corpus_rows
from recipes.frontpage.data import examples, resubmissions, site_split, year_of
from recipes.frontpage.headlines import HELD_OUT_YEAR
from recipes.frontpage.train import HELD_OUT_FROM, chances_by_other_years

WRITTEN_DUDS = Path(__file__).with_name("frontpage_duds.txt")
HIT_POINTS = 500
HEAD_ROWS = 40_000
CHOOSING_YEARS = (2017, 2018)  # The gap that counts as clear is chosen on links first submitted in these.


def main(head: Path, duds: Annotated[list[Path] | None, typer.Argument()] = None) -> None:
    scorer = load_scorer(SHIPPED_FOLDER / "frontpage.safetensors")
    dud_sets = {path.name: path.read_text(encoding="utf-8").splitlines() for path in [WRITTEN_DUDS, *(duds or [])]}
    unfiltered = [row for row in examples("hn", "unfiltered") if year_of(row) >= HELD_OUT_FROM]
    report_refusals(dud_sets | {"unfiltered": _headlines(unfiltered)})
    report_resubmissions(scorer)
    for corrected in (False, True):
        print("With the corrections:" if corrected else "Without the corrections:")
        scorer.network.corrected = corrected
        report_hits(scorer, dud_sets | {"unfiltered": _headlines(unfiltered)})
        labels = Outcomes.of(unfiltered).labels
        for view, chances in zip(("whole", "alone"), chances_by_other_years(scorer.network, unfiltered), strict=True):
            error = calibration_error(labels, chances)
            print(f"  unfiltered, {view}: AUC {auc(labels, chances):.3f}, calibration error {error:.3f}")
    report_test_rows(head)


def report_refusals(others: dict[str, list[str]]) -> None:
    stories = _headlines(examples("hn", "test"))
    sets = {
        "hn test": stories,
        "hn test, three words at most": [text for text in stories if len(text.split()) <= 3],
        "hn test, in lower case": [text.lower() for text in stories],
        "proggit test": _headlines(examples("proggit", "test")),
        "edited days": [row["headline"] for row in corpus_rows("days/edited")],
    }
    for name, texts in (sets | others).items():
        print(f"{name}: {1 - np.mean(are_headlines(texts)):.1%} of {len(texts):,} refused")


def report_hits(scorer: Scorer, others: dict[str, list[str]]) -> None:
    lesser = {name: _chances(scorer, texts) for name, texts in others.items()}
    for year, rows in (HELD_OUT_YEAR, _held_out_year()), (2023, examples("hn", "test")):
        hits = _chances(scorer, _headlines([row for row in rows if (row.points or 0) >= HIT_POINTS]))
        for name, rest in lesser.items():
            labels = np.repeat([1.0, 0.0], [len(hits), len(rest)])
            print(f"  {len(hits)} hits of {year} over {name}: AUC {auc(labels, np.concatenate([hits, rest])):.3f}")


def report_resubmissions(scorer: Scorer) -> None:
    """Takes two titles for one link, of which only one reached the front page, and asks which it was."""
    links = resubmissions()
    choosing = _leads(scorer, [copies for copies in links if year_of(copies[0]) in CHOOSING_YEARS])
    held_out = _leads(scorer, [copies for copies in links if year_of(copies[0]) not in CHOOSING_YEARS])
    for name, leads, gaps in ("choosing", choosing, (0.1, 0.2, 0.3, 0.4, 0.6)), ("held-out", held_out, (CLEAR_ODDS,)):
        for low, high in pairwise((0, *gaps, np.inf)):
            within = leads[(low <= abs(leads)) & (abs(leads) < high)]
            print(f"Resubmissions, {name}, gap of {low} to {high}: {np.mean(within > 0):.0%} of {len(within)} right")


def _leads(scorer: Scorer, links: Sequence[Sequence[Example]]) -> Floats:
    """Returns by how much, in log-odds, the title that reached the front page leads in each pair."""
    pairs = [
        _headlines(sorted(pair, key=lambda row: not row.label))
        for copies in links
        for pair in combinations(copies, 2)
        if pair[0].label != pair[1].label and pair[0].item.headline.lower() != pair[1].item.headline.lower()
    ]
    winners, losers = (log_odds(_chances(scorer, titles)) for titles in zip(*pairs, strict=True))
    return winners - losers


def report_test_rows(head: Path) -> None:
    """The shipped scorer learned from the test rows, so the corrections are tried on one that did not."""
    split = site_split("hn")
    training = split.train[-HEAD_ROWS:]
    builder = NetworkBuilder(training)
    if not head.exists():
        network, _ = builder.fit(recipe_for("encoder"), training, split.valid)
        calibrated(builder, network, split.valid, HACKER_NEWS).save(head)
    scorer, labels = load_scorer(head), Outcomes.of(split.test).labels
    before = held_out_chances(builder, scorer, split.test)
    scorer.network.corrected = True
    for view, old, new in zip(("whole", "alone"), before, held_out_chances(builder, scorer, split.test), strict=True):
        low, high = interval(resampled_aucs(labels, new) - resampled_aucs(labels, old))
        print(f"hn test, {view}: AUC {auc(labels, old):.4f} to {auc(labels, new):.4f} ({low:+.4f} to {high:+.4f})")


def _held_out_year() -> list[Example]:
    """Neither the scorer nor the headline model has seen these rows."""
    return [row for row in examples("hn", "train", commented=True) if year_of(row) == HELD_OUT_YEAR]


def _headlines(rows: Sequence[Example]) -> list[str]:
    return [row.item.headline for row in rows]


def _chances(scorer: Scorer, headlines: Sequence[str]) -> Floats:
    return np.array(scorer.chances([Item(headline) for headline in headlines]))


if __name__ == "__main__":
    typer.run(main)
