"""Starter packs: a few well-known feeds, and interests to rank them by until there are votes."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from core.sources.types import Source


@dataclass(frozen=True, slots=True)
class StarterPack:
    sources: tuple[Source, ...]
    interests: tuple[str, ...]


@cache
def packs() -> dict[str, StarterPack]:
    listed = tomllib.loads(files("core.sources.adding").joinpath("packs.toml").read_text(encoding="utf-8"))
    return {
        name: StarterPack(
            tuple(Source("feed", url, title) for title, url in pack["feeds"].items()), tuple(pack["interests"])
        )
        for name, pack in listed.items()
    }


def pack_names() -> list[str]:
    return list(packs())
