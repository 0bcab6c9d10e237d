"""A mute is a word or phrase, matched whole and in any case; if it looks like a domain, it hides that site too."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

import regex

from core.domain.links import domain_of
from core.domain.phrases import phrase_pattern


class Headlined(Protocol):
    @property
    def headline(self) -> str: ...

    @property
    def domain(self) -> str: ...


def mute_key(text: str) -> str:
    """A link, however it is written, stands for its site."""
    text = " ".join(text.lower().split()).removeprefix("*")
    is_link = regex.fullmatch(r"\w+://\S+|www\.\S+|[\w.-]+\.[a-z]{2,}/\S*", text)
    return (is_link and domain_of(text if "://" in text else f"https://{text}")) or text


class Mutes:
    def __init__(self, keys: Sequence[str]) -> None:
        self._sites = [(key, f".{key.lstrip('.')}") for key in keys if "." in key]
        # Looking for a phrase's longest run of letters first spares nearly every story the pattern.
        self._phrases = [(key, max(regex.findall(r"\w+", key), key=len, default="")) for key in keys]

    def hiding(self, story: Headlined) -> str | None:
        """The mute that hides this story, if any."""
        host, headline = f".{story.domain}", story.headline.lower()
        for key, ending in self._sites:
            if host.endswith(ending):
                return key
        for key, letters in self._phrases:
            if letters in headline and _pattern(key).search(headline):
                return key
        return None


@lru_cache(maxsize=4096)
def _pattern(key: str) -> regex.Pattern[str]:
    return regex.compile(phrase_pattern(key, plural=True))
