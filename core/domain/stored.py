"""Turns a dataclass into stored JSON and back, under keys that outlive a field's name and place."""

from collections.abc import Mapping
from dataclasses import Field, fields
from typing import Any, TypeVar

T = TypeVar("T")


def stored_as(key: str) -> dict[str, str]:
    """Returns the metadata that fixes a field's key. A released key is never changed or used again."""
    return {"key": key}


def to_stored(value: Any) -> dict[str, Any]:
    return {_key(field): getattr(value, field.name) for field in fields(value)}


def from_stored(kind: type[T], stored: Mapping[str, Any]) -> T:
    """Ignores the keys of fields that are gone, and leaves newer fields at their defaults."""
    known: tuple[Field[Any], ...] = fields(kind)  # type: ignore[arg-type]
    return kind(**{field.name: stored[_key(field)] for field in known if _key(field) in stored})


def _key(field: Field[Any]) -> str:
    return str(field.metadata.get("key", field.name))
