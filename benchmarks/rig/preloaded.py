"""What the fork server imports and loads, so that its children need not."""

import gc
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import bot.app
import bot.cli.main
import bot.discord.adapter
import bot.slack.adapter  # noqa: F401
from core.inference import serving
from models.events.model import event_model
from models.language import is_english
from models.versions import SHIPPED_FOLDER

T = TypeVar("T")


def _with_shipped(load: Callable[[Path], T], task: str) -> Callable[[Path], T]:
    shipped = SHIPPED_FOLDER / f"{task}.safetensors"
    loaded = load(shipped)
    return lambda path: loaded if path == shipped else load(path)


serving.load_reader = _with_shipped(serving.load_reader, "significance")
serving.load_scorer = _with_shipped(serving.load_scorer, "frontpage")
event_model()
is_english("Dies lädt das Modell der Sprachen")
gc.freeze()  # A child's collector would otherwise copy every page.
