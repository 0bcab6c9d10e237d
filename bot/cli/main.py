import io
import sys

import typer

from bot.cli import backup, classifier, desks, frontpage, ranking, sentiment, serve, setup, titles, versions
from models.errors import UserError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Train a model on your own files.")
app.add_typer(train, name="train")


@app.callback()
def newsdesk() -> None:
    """A team's own front page, in Slack and Discord."""


for module in (serve, setup, ranking, frontpage, sentiment, titles, classifier, versions, desks, backup):
    app.add_typer(module.commands)
for module in (frontpage, sentiment, titles, classifier):
    train.add_typer(module.training)


def main() -> None:
    # Whatever the locale, headlines print, and a stray byte on standard input does not end the console.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app()
    except UserError as error:
        sys.exit(f"newsdesk: {error}")
