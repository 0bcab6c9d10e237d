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
    """A link, however it is written, stands for its site."""
    text = " ".join(text.lower().split()).removeprefix("*")
    is_link = re.fullmatch(r"\w+://\S+|www\.\S+|[\w.-]+\.[a-z]{2,}/\S*", text)
    return (is_link and domain_of(text if "://" in text else f"https://{text}")) or text


class Mutes:
    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys
        self._patterns = [phrase_pattern(key, plural=True) for key in keys]
        self._any = re.compile("|".join(self._patterns), re.IGNORECASE)

    def hiding(self, story: Headlined) -> str | None:
        """The mute that hides this story, if any."""
        for key in self._keys:
            if "." in key and f".{story.domain}".endswith(f".{key.lstrip('.')}"):
                return key
        if self._keys and self._any.search(story.headline):
            pairs = zip(self._keys, self._patterns, strict=True)
            return next(key for key, pattern in pairs if re.search(pattern, story.headline, re.IGNORECASE))
        return None
