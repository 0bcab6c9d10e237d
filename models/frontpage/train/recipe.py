"""Holds the settings of one training run, and makes grids of them, without importing torch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal, get_args

from models.errors import UserError

Architecture = Literal["encoder", "average", "lstm", "hybrid"]
Embeddings = Literal["trained", "frozen", "trained-then-frozen"]
MOST_CANDIDATES = 200
_RANGES: dict[str, tuple[type, float, float]] = {
    "epochs": (int, 1, 1000),
    "learning_rate": (float, 1e-7, 1),
    "hidden": (int, 2, 4096),
    "dropout": (float, 0, 0.95),
    "l1": (float, 0, 1),
    "keep_negatives": (float, 0.01, 1),
    "half_life": (float, 0.01, 1000),
    "word_rate": (float, 0, 1000),
    "layers": (int, 0, 48),
    "teachers": (int, 0, 32),
}
_ENCODER_ONLY = ("layers", "teachers", "word_rate")


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture
    epochs: int
    learning_rate: float
    hidden: int
    dropout: float
    l1: float = 0.0
    keep_negatives: float = 1.0  # the share that each epoch trains on
    half_life: float = 1.0  # years, of a row's weight
    embeddings: Embeddings = "trained"
    word_rate: float = 5.0  # how much faster than the head the encoder architecture's word term learns
    layers: int = 0  # of its own; with none, the encoder architecture reads the base encoder's vector
    teachers: int = 0  # slower models, whose mean opinion the model then learns
    patience: int | None = 3
    seed: int = 0

    def described(self, names: Sequence[str]) -> str:
        return " ".join(f"{_option(name)}={getattr(self, name)}" for name in names)


# For going on from the shipped model, whose shape it keeps.
CONTINUATION = Recipe("encoder", epochs=1, learning_rate=5e-5, hidden=256, dropout=0.0, layers=1)


def recipe_for(architecture: Architecture, continued: bool = False, **choices: Any) -> Recipe:
    """Returns the architecture's defaults, under the choices that are not None."""
    chosen = {name: value for name, value in choices.items() if value is not None}
    for name, value in chosen.items():
        _check(architecture, name, value)
    if chosen.get("teachers") and not chosen.setdefault("layers", 2):
        raise UserError("--teachers needs a student with layers of its own. Give --layers 1 or more.")
    defaults = _defaults(architecture, chosen.get("layers", 0), chosen.get("teachers", 0))
    return replace(CONTINUATION if continued else defaults, **chosen)


def parse_grid(specs: Sequence[str]) -> dict[str, list[Any]]:
    """Turns `hidden=32,128` into {"hidden": [32, 128]}."""
    grid: dict[str, list[Any]] = {}
    for spec in specs:
        option, _, values = spec.partition("=")
        name = option.strip().lstrip("-").replace("-", "_")
        if name not in (*_RANGES, "embeddings"):
            names = ", ".join(map(_option, (*_RANGES, "embeddings")))
            raise UserError(f"--grid cannot vary {option!r}. Write NAME=VALUE,VALUE with one of: {names}.")
        kind = _RANGES[name][0] if name in _RANGES else str
        try:
            grid[name] = list(dict.fromkeys([*grid.get(name, []), *(kind(v.strip()) for v in values.split(","))]))
        except ValueError:
            wanted = "whole numbers" if kind is int else "numbers"
            raise UserError(f"--grid {spec!r} needs {wanted} after the =, with commas between them.") from None
    return grid


def wide_grid(architecture: Architecture) -> dict[str, list[Any]]:
    if architecture == "encoder":
        return {"word_rate": [5.0, 30.0], "dropout": [0.2, 0.5], "half_life": [1.0, 4.0]}
    if architecture == "average":
        return {"hidden": [32, 128], "dropout": [0.2, 0.5], "l1": [1e-6, 1e-5, 1e-4]}
    return {"hidden": [32, 128], "dropout": [0.2, 0.5]}


def usual_grid(architecture: Architecture, **choices: Any) -> dict[str, list[Any]]:
    """Returns what is tried even without --search: sites differ most in how far words and old rows can be trusted."""
    frozen = architecture == "encoder" and not choices.get("layers") and not choices.get("teachers")
    return {"word_rate": [5.0, 30.0], "half_life": [1.0, 4.0]} if frozen else {}


def candidates(
    architecture: Architecture, grid: dict[str, list[Any]], continued: bool = False, **choices: Any
) -> list[Recipe]:
    recipes: list[Recipe] = []
    for values in product(*grid.values()):
        if len(recipes) == MOST_CANDIDATES:
            raise UserError(f"The grid has over {MOST_CANDIDATES} combinations. Give it fewer values.")
        recipes.append(recipe_for(architecture, continued, **choices | dict(zip(grid, values, strict=True))))
    return recipes


def _defaults(architecture: Architecture, layers: int, teachers: int) -> Recipe:
    if architecture == "average":
        usual = Recipe(architecture, epochs=10, learning_rate=3e-3, hidden=128, dropout=0.5)
        return replace(usual, l1=1e-5, embeddings="trained-then-frozen")
    if architecture != "encoder":
        return Recipe(architecture, epochs=6, learning_rate=2e-3, hidden=128, dropout=0.3)
    if teachers:
        return Recipe(architecture, epochs=8, learning_rate=4e-4, hidden=256, dropout=0.0)
    if layers:
        return Recipe(architecture, epochs=3, learning_rate=1e-4, hidden=256, dropout=0.1)
    return Recipe(architecture, epochs=2, learning_rate=1e-3, hidden=256, dropout=0.2)


def _check(architecture: Architecture, name: str, value: Any) -> None:
    if name in _RANGES and not _RANGES[name][1] <= value <= _RANGES[name][2]:
        raise UserError(f"--{_option(name)} must be from {_RANGES[name][1]:g} to {_RANGES[name][2]:g}, not {value}.")
    if name in _ENCODER_ONLY and architecture != "encoder":
        raise UserError(f"--{_option(name)} is for --arch encoder. Leave it out.")
    if name == "embeddings" and architecture == "encoder":
        raise UserError("--embeddings is for --arch average, lstm and hybrid. Leave it out.")
    if name == "embeddings" and value not in get_args(Embeddings):
        raise UserError(f"--embeddings must be one of {', '.join(get_args(Embeddings))}, not {value!r}.")


def _option(name: str) -> str:
    return name.replace("_", "-")
