"""Defines `newsdesk train significance`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import print_note
from bot.cli.pretraining import MinutesOption, SeedOption
from bot.cli.versions import ForceFlag, ServeFlag, keep_version, load_serving, open_versions, refusal_to_serve
from core.tables.table import read_table
from models.versions import SHIPPED

TASK = "significance"

training = typer.Typer()


@training.command("significance")
def train_significance(
    file: Annotated[Path, typer.Argument(help="A table with headline and grade columns, and optionally summary.")],
    minutes: MinutesOption = None,
    seed: SeedOption = 0,
    serve: ServeFlag = False,
    force: ForceFlag = False,
) -> None:
    """Fit significance to your own grades: from 0 (junk) to 3 (leads a front page), or on any other scale."""
    print_note(f"Reading {file}.")
    table = read_table(file, ["headline", "grade|significance"], ["summary"])
    rows = [(row.text("headline"), row["summary"], row.number("grade")) for row in table]

    from models.language import is_english
    from models.reader.reader import load_reader
    from models.reader.train import PLAN, GradedStory, fit_significance

    stories = [GradedStory(*row) for row in rows if is_english(row[0])]
    if len(stories) < len(rows):
        print_note(f"Left out {len(rows) - len(stories):,} of {len(rows):,} rows, which are not in English.")
    print_note(f"Training on {len(stories):,} stories.")
    shipped = load_reader(open_versions().get(TASK, SHIPPED).path)
    plan = replace(PLAN, seconds=minutes and 60 * minutes, seed=seed)
    fitted = fit_significance(shipped, load_serving(TASK, load_reader) or shipped, stories, plan)
    print_note(
        f"Mean error on {fitted.held_out:,} held-out rows, on a scale from 0 to 1: {fitted.error:.3f} "
        f"(serving model: {fitted.serving_error:.3f})"
    )
    refused = serve and not force and fitted.error > fitted.serving_error
    version = keep_version(
        TASK, fitted.reader.save_significance, {"error": fitted.error}, file.name, serve and not refused
    )
    if refused:
        raise refusal_to_serve(version)
