import importlib
import sys

import typer

from models.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Train a model on your own files.")
app.add_typer(train, name="train")


@app.callback()
def newsdesk() -> None:
    """A team's own front page, in Slack and Discord."""


for name in ("serve", "setup", "ranking", "frontpage", "sentiment", "titles", "classifier", "versions", "backup"):
    try:
        module = importlib.import_module(f"bot.cli.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"bot.cli.{name}":
            raise
        continue
    app.add_typer(module.commands)
    if hasattr(module, "training"):
        train.add_typer(module.training)


def main() -> None:
    try:
        app()
    except UserError as error:
        sys.exit(f"newsdesk: {error}")
