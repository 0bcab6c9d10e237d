"""Defines `newsdesk generate title` and `newsdesk train titles`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_note
from bot.cli.pretraining import (
    EmbeddingOption,
    HiddenOption,
    MinutesOption,
    PretrainEpochsOption,
    PretrainOption,
    SeedOption,
    UnlabelledOption,
    read_pretraining,
    resumable,
)
from bot.cli.versions import ServeFlag, keep_version, open_versions
from models.errors import UserError

commands = typer.Typer()
training = typer.Typer()
generate = typer.Typer(no_args_is_help=True, help="Write something new.")
commands.add_typer(generate, name="generate")

TASK = "titles"


@generate.command()
def title(
    topic: Annotated[list[str] | None, typer.Argument(help="Words that every title will have.")] = None,
    count: Annotated[int, typer.Option("-n", "--count", min=1, max=100_000, help="How many.")] = 3,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same titles.")] = None,
    temperature: Annotated[float, typer.Option(help="From 0.1 to 2. Higher is wilder.")] = 0.8,
    nucleus: Annotated[float, typer.Option("--nucleus", "--top-p", help="Draw from this likeliest share.")] = 0.95,
    as_json: JsonFlag = False,
) -> None:
    """Write Kaggle-style notebook titles, one a line."""
    from models.titles.generator import load_generator

    generator = load_generator(open_versions().serving(TASK))
    titles = generator.generate(count, " ".join(topic or ()), seed, temperature, nucleus)
    if as_json:
        print_json_lines({"title": title} for title in titles)
    else:
        print(*titles, sep="\n")
    if len(titles) < count:
        print_note(f"The model had only {len(titles)} new titles in it. Raise --temperature for more.")


@training.command()
def titles(
    files: Annotated[
        list[Path], typer.Argument(help="Tables with a title column, or Meta Kaggle's Kernels and KernelVersions.")
    ],
    limit: Annotated[int, typer.Option(min=1, help="Keep this many of the most voted titles.")] = 200_000,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the titles.")] = 8,
    minutes: MinutesOption = None,
    embedding: EmbeddingOption = 128,
    hidden: HiddenOption = 256,
    pretrain: PretrainOption = None,
    unlabelled: UnlabelledOption = None,
    pretrain_epochs: PretrainEpochsOption = 3,
    seed: SeedOption = 0,
    serve: ServeFlag = False,
) -> None:
    """Train a title generator. An interrupted run resumes when you repeat the command."""
    print_note("Reading the titles.")

    from core.tables.titles import read_titles

    read = read_titles(files, limit)
    print_note(f"Cleaning {len(read):,} titles.")

    from models.titles.cleaning import clean_titles
    from models.titles.fitting import sized_config
    from models.titles.train import build_generator, train_language_model

    with resumable(TASK) as checkpoints:
        pretraining = read_pretraining(pretrain, unlabelled, pretrain_epochs, checkpoints, seed)
        cleaned = clean_titles(read)
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in cleaned.dropped.most_common()) or "none"
        print_note(
            f"Kept {len(cleaned.words):,} of {len(read):,} titles (dropped: {dropped}), "
            f"and corrected {len(cleaned.corrections):,} misspellings."
        )
        config = sized_config(embedding, hidden)
        plan = replace(config.plan, epochs=epochs, seconds=minutes and 60 * minutes, seed=seed, checkpoints=checkpoints)
        lstm, history = train_language_model(cleaned, replace(config, plan=plan), pretraining)
        generator = build_generator(lstm, cleaned, pretraining.unlabelled if pretraining else ())
        try:
            sampled = "It writes:\n  " + "\n  ".join(generator.generate(5, seed=seed))
        except UserError:
            sampled = "It wrote no title that the file lacks: it needs more titles, or a higher --temperature."
        print_note(f"Validation perplexity {history.best['perplexity']:.1f}. {sampled}")
        figures = {"validation perplexity": history.best["perplexity"]}
        keep_version(TASK, generator.save, figures, f"{len(cleaned.words):,} titles from {files[0].name}", serve)
