"""Turns a dataclass into stored JSON and back, under keys that outlive a field's name and place."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def stored_as(key: str) -> dict[str, str]:
    """Returns the metadata that fixes a field's key. A released key is never changed or used again."""
    return {"key": key}


def to_stored(value: Any) -> dict[str, Any]:
    return {key: getattr(value, name) for name, key in _keys(value.__class__).items()}


def from_stored(kind: type[T], stored: Mapping[str, Any]) -> T:
    """Ignores the keys of fields that are gone, and leaves newer fields at their defaults."""
    return kind(**{name: stored[key] for name, key in _keys(kind).items() if key in stored})  # type: ignore[arg-type]


@cache
def _keys(kind: type) -> dict[str, str]:
    return {field.name: field.metadata.get("key", field.name) for field in fields(kind)}
