"""A mute is a word or phrase, matched whole and in any case; if it looks like a domain, it hides that site too."""

import re
from collections.abc import Sequence
from typing import Protocol

from core.links import domain_of
from core.phrases import phrase_pattern


class Headlined(Protocol):
    @property
    def headline(self) -> str: ...

    @property
    def domain(self) -> str: ...


def mute_key(text: str) -> str:
    return (domain_of(text) if "://" in text else " ".join(text.casefold().split())).removeprefix("www.")


class Mutes:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys
        self._patterns = [phrase_pattern(key, plural=True) for key in keys]
        self._any = re.compile("|".join(self._patterns), re.IGNORECASE)

    def hiding(self, story: Headlined) -> str | None:
        """The mute that hides this story, if any."""
        for key in self._keys:
            if "." in key and f".{story.domain}".endswith(f".{key}"):
                return key
        if self._keys and self._any.search(story.headline):
            pairs = zip(self._keys, self._patterns, strict=True)
            return next(key for key, pattern in pairs if re.search(pattern, story.headline, re.IGNORECASE))
        return None
