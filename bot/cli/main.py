"""Puts the command line together, and turns an error of the user's into one line."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import truststore
import typer

from bot.cli import (
    backup,
    classifier,
    desks,
    frontpage,
    frontpage_training,
    ranking,
    sentiment,
    sentiment_training,
    serve,
    setup,
    significance_training,
    titles,
    versions,
)
from bot.settings import load_settings
from models.errors import UserError
from models.nn.hub import choose_encoder

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
train = typer.Typer(no_args_is_help=True, help="Train a model on your own files.")
app.add_typer(train, name="train")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"newsdesk {version('newsdesk')}")
        raise typer.Exit


@app.callback()
def newsdesk(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """A team's own front page, in Slack and Discord."""
    settings = load_settings()
    choose_encoder(settings.encoder, settings.precision)


for module in (serve, setup, ranking, frontpage, sentiment, titles, classifier, versions, desks, backup):
    app.add_typer(module.commands)
for module in (frontpage_training, significance_training, sentiment_training, titles, classifier):
    train.add_typer(module.training)


def main() -> None:
    # Whatever the locale, headlines print, and a stray byte on standard input does not end the console.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # python.org's Python for macOS comes without root certificates. On Linux, OpenSSL has the system's already,
    # and truststore would load them again for every connection.
    if sys.platform != "linux":
        truststore.inject_into_ssl()
    try:
        app()
    except UserError as error:
        sys.exit(f"newsdesk: {error}")
