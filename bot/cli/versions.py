"""Defines `newsdesk models`, and keeps what a training command has made as a version."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_note
from bot.settings import load_settings
from models.errors import UserError
from models.versions import SHIPPED, Version, Versions

commands = typer.Typer()
models = typer.Typer()
commands.add_typer(models, name="models")

ServeFlag = Annotated[bool, typer.Option("--serve", help="Serve the new version at once.")]
ForceFlag = Annotated[bool, typer.Option("--force", help="With --serve, even if the serving model did better.")]
Model = TypeVar("Model")
Task = Annotated[str, typer.Argument(help="frontpage, sentiment, titles or another task that `models` lists.")]


def open_versions() -> Versions:
    return Versions(load_settings().home)


def keep_version(
    task: str, save: Callable[[Path], object], figures: Mapping[str, float], note: str, serve: bool
) -> Version:
    versions = open_versions()
    version = versions.add(task, save, figures, note)
    if serve:
        versions.promote(task, version.number)
    next_step = (
        f"It now serves; undo that with `newsdesk models rollback {task}`."
        if serve
        else f"Serve it with `newsdesk models promote {task} {version.number}`."
    )
    print_note(f"Saved as {task} version {version.number}, in {version.path}\n{next_step}")
    return version


def load_serving(task: str, load: Callable[[Path], Model]) -> Model | None:
    """Loads the model to compare a new one with. One that cannot be used must not block its replacement."""
    try:
        return load(open_versions().serving(task))
    except UserError as error:
        print_note(f"The serving model is left out of the report. {error}")
        return None


def refusal_to_serve(version: Version) -> UserError:
    return UserError(
        f"Version {version.number} did worse than the serving model, so it was saved but does not serve. To serve it "
        f"anyway, run `newsdesk models promote {version.task} {version.number}`, or train with --serve --force."
    )


@models.callback(invoke_without_command=True)
def overview(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List, promote and roll back versions of the models."""
    if context.invoked_subcommand is None:
        list_versions(context, as_json=as_json)


@models.command("list")
def list_versions(context: typer.Context, task: Task = "", as_json: JsonFlag = False) -> None:
    """List versions with their figures. A star marks the one that serves."""
    versions = open_versions()
    as_json = as_json or bool(context.parent and context.parent.params.get("as_json"))
    for name in [_known(versions, task)] if task else versions.tasks():
        serving = versions.current(name)
        if as_json:
            print_json_lines(_record(version) | {"serving": version == serving} for version in versions.all(name))
        else:
            print(name)
            for version in versions.all(name):
                print(f"{'*' if version == serving else ' '} {_described(version)}")


@models.command()
def promote(task: Task, version: Annotated[int, typer.Argument(help="Its number; 0 is the shipped model.")]) -> None:
    """Serve a version. A running bot takes it up without a restart."""
    from models.storage import load_model

    versions = open_versions()
    load_model(versions.get(_known(versions, task), version).path)  # Refuses a damaged file.
    versions.promote(task, version)
    _say_serving(versions.current(task))


@models.command()
def rollback(task: Task) -> None:
    """Return to the version that served before."""
    versions = open_versions()
    _say_serving(versions.roll_back(_known(versions, task)))


def _known(versions: Versions, task: str) -> str:
    if task not in versions.tasks():
        raise UserError(f"There is no model called {task!r}. Choose from {', '.join(versions.tasks())}.")
    return task


def _say_serving(version: Version) -> None:
    if version.number != SHIPPED:
        print(f"{version.task}: version {version.number} now serves.")
    elif version.path.exists():
        print(f"{version.task}: the shipped model now serves.")
    else:
        print(f"{version.task}: no version is promoted now, so the newest one answers.")


def _record(version: Version) -> dict[str, object]:
    return {
        "task": version.task,
        "number": version.number,
        "path": str(version.path),
        "origin": version.origin,
        "created_at": version.created_at,
        "note": version.note,
        "figures": version.figures,
    }


def _described(version: Version) -> str:
    if version.number == SHIPPED:
        return f"{SHIPPED:>3}  shipped; its figures are in docs/benchmarks.md"
    figures = ", ".join(f"{name} {value:.4g}" for name, value in version.figures.items())
    made = version.created_at[:16].replace("T", " ")
    return f"{version.number:>3}  {made} UTC  {version.origin}  {version.note}\n       {figures}".rstrip()
