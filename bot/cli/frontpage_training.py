"""Defines `newsdesk train frontpage`."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_line, print_note
from bot.cli.pretraining import (
    MinutesOption,
    PretrainEpochsOption,
    PretrainOption,
    SeedOption,
    UnlabelledOption,
    read_pretraining,
    resumable,
)
from bot.cli.versions import ForceFlag, ServeFlag, keep_version, load_serving, open_versions, refusal_to_serve
from bot.home import prepare_home
from bot.settings import load_settings
from core.inference.frontpage import item_of, read_examples
from core.tables.table import read_table
from models.errors import UserError
from models.frontpage.items import HACKER_NEWS, Example
from models.frontpage.train.recipe import (
    Architecture,
    Embeddings,
    Recipe,
    candidates,
    parse_grid,
    usual_grid,
    wide_grid,
)
from models.versions import SHIPPED

if TYPE_CHECKING:
    from models.frontpage.train.builder import NetworkBuilder, Resources
    from models.frontpage.train.search import Result
    from models.frontpage.train.splits import Split

TASK = "frontpage"
LONGEST_AUDIENCE = 60

training = typer.Typer()


def _setting(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Model settings (defaults depend on --arch)", show_default=False)


@training.command("frontpage")
def train_frontpage(
    file: Annotated[
        Path | None,
        typer.Argument(help="A table with headline and frontpage (or vote); optionally url, sharer and posted_at."),
    ] = None,
    source: Annotated[Literal["hn"] | None, typer.Option("--from", help="Fetch recent Hacker News history.")] = None,
    days: Annotated[int, typer.Option(min=1, max=3650, help="How much history --from fetches.")] = 60,
    arch: Annotated[Architecture, typer.Option(help="The architecture.")] = "encoder",
    audience: Annotated[str, typer.Option(help="Whose front page it is. The default is the file's name.")] = "",
    grid: Annotated[list[str] | None, typer.Option(help="Values to try, as hidden=32,128. May be repeated.")] = None,
    search: Annotated[bool, typer.Option("--search", help="Try a wide grid.")] = False,
    beta: Annotated[float, typer.Option(min=0.01, max=100, help="The threshold maximises F-beta.")] = 0.667,
    refit: Annotated[bool, typer.Option(help="Once it is measured, train it again on every row.")] = True,
    vectors: Annotated[Path | None, typer.Option(help="Word vectors to start from: word2vec or GloVe.")] = None,
    pretrain: PretrainOption = None,
    unlabelled: UnlabelledOption = None,
    pretrain_epochs: PretrainEpochsOption = 3,
    epochs: Annotated[int | None, _setting("At most; it stops once validation stalls.")] = None,
    learning_rate: Annotated[float | None, _setting("At its peak.")] = None,
    hidden: Annotated[int | None, _setting("Units in the hidden layer or the LSTM.")] = None,
    dropout: Annotated[float | None, _setting("The share of units dropped.")] = None,
    l1: Annotated[float | None, _setting("The L1 penalty.")] = None,
    keep_negatives: Annotated[float | None, _setting("Down-sample: each epoch sees this share of negatives.")] = None,
    half_life: Annotated[float | None, _setting("Years in which a row's weight halves.")] = None,
    embeddings: Annotated[Embeddings | None, _setting("Whether word vectors change in training.")] = None,
    word_rate: Annotated[float | None, _setting("How fast the encoder's weights for single words learn.")] = None,
    layers: Annotated[int | None, _setting("Fine-tune this many of the encoder's layers.")] = None,
    teachers: Annotated[int | None, _setting("Distil this many teachers into --layers.")] = None,
    teacher: Annotated[list[str] | None, _setting("What teachers start from: frozen, a hub name or a folder.")] = None,
    minutes: MinutesOption = None,
    seed: SeedOption = 0,
    serve: ServeFlag = False,
    force: ForceFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Train a front-page scorer on your own archive, on a desk's export or on recent Hacker News stories."""
    if (file is None) == (source is None):
        raise UserError("Give either a file of stories or --from hn.")
    choices = {
        "epochs": epochs, "learning_rate": learning_rate, "hidden": hidden, "dropout": dropout, "l1": l1,
        "keep_negatives": keep_negatives, "half_life": half_life, "embeddings": embeddings, "layers": layers,
        "teachers": teachers, "word_rate": word_rate,
    }  # fmt: skip
    own_grid = parse_grid(grid or ())
    preset = {} if source or own_grid else usual_grid(arch, **choices)
    if search:
        preset = wide_grid(arch)
    varied = {name: values for name, values in preset.items() if choices[name] is None} | own_grid
    # Some weeks of Hacker News are too few to start afresh from, unless another shape of model is asked for.
    reshaped = any(choices[name] is not None or name in varied for name in ("hidden", "dropout", "layers", "teachers"))
    continued = source is not None and arch == "encoder" and not reshaped
    recipes = candidates(arch, varied, continued, seed=seed, **choices)
    _check_resources(recipes, vectors, pretrain, unlabelled, teacher)
    start = open_versions().get(TASK, SHIPPED).path if continued else None
    print_note(f"Reading {file}." if file else f"Fetching {days} days of Hacker News. The same command resumes it.")
    examples = read_examples(file) if file else _hacker_news_history(days)
    audience = " ".join((audience or (file.name.partition(".")[0] if file else HACKER_NEWS)).split())

    from models.frontpage.scorer import load_scorer
    from models.frontpage.train import report
    from models.frontpage.train.builder import Resources
    from models.frontpage.train.comparison import compare_with_serving
    from models.frontpage.train.distillation import teacher_encoder
    from models.frontpage.train.search import refit_on_all, train_scorer
    from models.frontpage.train.word_vectors import read_word_vectors
    from models.training.loop import Plan

    with resumable(TASK) as checkpoints:
        resources = Resources(
            vectors=read_word_vectors(vectors) if vectors else None,
            pretraining=pretrain and read_pretraining(pretrain, unlabelled, pretrain_epochs, checkpoints, seed),
            unlabelled=[] if pretrain else [r["text"] for path in unlabelled or () for r in read_table(path, ["text"])],
            teachers=[teacher_encoder(name) for name in teacher or ()],
            start=start,
            plan=Plan(checkpoints=checkpoints),
        )
        split, builder = _prepared(examples, recipes, resources, minutes, refit)
        result = train_scorer(builder, split, recipes, audience[:LONGEST_AUDIENCE] or "archive", beta)
        lines, figures, refused = (
            list(report.report_lines(result, split, beta, list(varied))),
            report.summary(result),
            False,
        )
        if serving := load_serving(TASK, load_scorer):
            comparison = compare_with_serving(builder, result.scorer, serving, split.test)
            lines += report.comparison_lines(comparison)
            figures |= {"compared_auc": comparison.new[0].auc, "serving_auc": comparison.serving[0].auc}
            refused = serve and comparison.is_worse and not force
        scorer = refit_on_all(builder, split, result) if refit else result.scorer
        (print_note if as_json else print)("\n".join(lines))
        note = f"{arch}, {len(split):,} rows, for {scorer.audience}"
        version = keep_version(TASK, scorer.save, figures, note, serve and not refused)
    plot = version.path.with_suffix(".png")
    report.save_plot(result, split, plot)
    if as_json:
        files = {"version": version.number, "model": str(version.path), "plot": str(plot)}
        print_json_lines([files | figures | _details(result)])
    else:
        print_line(f"Training curves: {plot}")
    if refused:
        raise refusal_to_serve(version)


def _prepared(
    examples: list[Example], recipes: Sequence[Recipe], resources: "Resources", minutes: float | None, refit: bool
) -> tuple["Split", "NetworkBuilder"]:
    """Splits the rows and shares out the time. Half of it goes to the base encoder, if that must read the rows."""
    from models.frontpage.train.builder import NetworkBuilder
    from models.frontpage.train.headline_vectors import HeadlineVectors
    from models.frontpage.train.search import seconds_for_each
    from models.frontpage.train.splits import plain_examples, split_examples

    rows, vectors = examples, HeadlineVectors()
    if minutes:
        seconds = 60 * minutes
        if any(map(resources.need_base_vectors, recipes)):
            seconds /= 2
            reached = vectors.latest_within(plain_examples(examples), seconds)
            if len(reached) < len(examples):
                print_note(f"--minutes leaves time to read only {len(reached):,} of the {len(examples):,} rows.")
                rows = reached
        resources = replace(resources, plan=replace(resources.plan, seconds=seconds_for_each(recipes, seconds, refit)))
    split = split_examples(rows, recipes[0].seed)
    print_note(f"Training {recipes[0].architecture} on {len(split):,} rows.")
    return split, NetworkBuilder(split.train, resources, vectors)


def _check_resources(
    recipes: Sequence[Recipe],
    vectors: Path | None,
    pretrain: str | None,
    unlabelled: list[Path] | None,
    teacher: list[str] | None,
) -> None:
    architecture = recipes[0].architecture
    recurrent = architecture in ("lstm", "hybrid")
    if pretrain and not recurrent:
        raise UserError("--pretrain is for an LSTM. Add --arch lstm or --arch hybrid.")
    if vectors and architecture == "encoder":
        raise UserError("--vectors is for --arch average, lstm and hybrid. Choose one of those.")
    if vectors and pretrain:
        raise UserError("--vectors and --pretrain each set the LSTM's first word vectors. Choose one.")
    if unlabelled and recurrent and not pretrain:
        read_pretraining(None, unlabelled)
    taught = any(recipe.teachers for recipe in recipes)
    if teacher and not taught:
        raise UserError("--teacher needs their number too. Add --teachers 1 or more.")
    if unlabelled and architecture == "encoder" and not taught:
        raise UserError("With --arch encoder, --unlabelled is for teachers to label. Add --teachers 1 or more.")


def _details(result: "Result") -> dict[str, Any]:
    outcomes = "true_negatives", "false_positives", "false_negatives", "true_positives"
    return {
        "auc_interval": result.whole.auc_interval,
        "threshold": result.scorer.threshold,
        "confusion": dict(zip(outcomes, result.whole.confusion, strict=True)),
        "settings": vars(result.best.recipe),
    }


def _hacker_news_history(days: int) -> list[Example]:
    from core.sources.http.web import Web
    from core.sources.networks.hn_history import recent_history

    folder = prepare_home(load_settings()) / "hn-history"

    async def fetch() -> list[Example]:
        examples: list[Example] = []
        async with Web(trusted=True) as web:
            async for row in recent_history(web, folder, days, datetime.now(UTC)):
                examples.append(Example(item_of(row.headline, row.url, row.sharer), row.frontpage, row.posted_at))
                if not len(examples) % 5000:
                    print_note(f"Fetched {len(examples):,} stories, up to {row.posted_at:%Y-%m-%d}.")
        return examples

    return asyncio.run(fetch())
