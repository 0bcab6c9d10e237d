"""Measures every architecture and two baselines on three sites: python -m benchmarks.frontpage FOLDER

Each model's scores are kept in FOLDER, so that a run resumes, and several can share the work with --site and --model.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from benchmarks.frontpage_baselines import BASELINES, baseline_scores
from models.frontpage.metrics import auc, interval, resampled_aucs
from models.frontpage.networks.base import ALONE, WHOLE
from models.frontpage.outcomes import Floats, Outcomes
from models.frontpage.train.builder import NetworkBuilder
from models.frontpage.train.recipe import candidates, usual_grid
from models.frontpage.train.search import calibrated, held_out_chances, search
from recipes.frontpage.data import SITES, examples, site_split
from recipes.frontpage.train import RECIPE, resources

RECIPES = {
    **{name: candidates(name, usual_grid(name)) for name in ("average", "lstm", "hybrid", "encoder")},
    "distilled": [RECIPE],
}
STUDENT_ROWS = 400_000
MODELS = (*BASELINES, *RECIPES)


def main(folder: Path, site: list[str] | None = None, model: list[str] | None = None, part: str = "test") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sites, models = site or SITES, model or MODELS
    rows = []
    for name in models:
        kept = {one: _kept_scores(folder, one, name) for one in sites}
        rows.append([name, *(_cell(one, part, scores[part]) for one, scores in kept.items())])
        if name == "distilled":
            means = {one: scores[f"{part} teachers"].mean(0) for one, scores in kept.items()}
            rows.append(["its teachers", *(_cell(one, part, mean) for one, mean in means.items())])
    for cells in [["", *sites], ["---"] * (1 + len(sites)), *rows]:
        print("|", " | ".join(cells), "|")


def model_scores(site: str, name: str) -> dict[str, Floats]:
    """Returns (headline alone and whole, rows), for `valid` and `test`."""
    split = site_split(site)
    if name in BASELINES:
        return baseline_scores(name, split)
    builder = NetworkBuilder(split.train, resources()) if name == "distilled" else NetworkBuilder(split.train)
    recipes = RECIPES[name]
    if name == "distilled":  # A smaller site needs more passes to give the student as many steps.
        recipes = [replace(RECIPE, epochs=round(STUDENT_ROWS / len(split.train)))]
    network, *_ = search(builder, split, recipes)
    scorer = calibrated(builder, network, split.valid, site)
    parts = {"valid": split.valid, "test": split.test}
    scores = {part: np.array(held_out_chances(builder, scorer, rows)[::-1]) for part, rows in parts.items()}
    for part, rows in parts.items() if builder.teachers else ():
        inputs = builder.read(network, rows)
        teacher_logits = np.array([teacher.logits(inputs, (ALONE, WHOLE)) for teacher in builder.teachers])
        scores[f"{part} teachers"] = teacher_logits
    return scores


def _kept_scores(folder: Path, site: str, name: str) -> dict[str, Floats]:
    path = folder / f"{site}-{name}.npz"
    if not path.exists():
        np.savez(path, allow_pickle=False, **model_scores(site, name))
    return dict(np.load(path))


def _cell(site: str, part: str, alone_and_whole: Floats) -> str:
    labels = Outcomes.of(examples(site, part)).labels
    return " / ".join(
        f"{auc(labels, scores):.3f} ±{np.ptp(interval(resampled_aucs(labels, scores))) / 2:.3f}"
        for scores in alone_and_whole
    )


if __name__ == "__main__":
    typer.run(main)
