"""A mute is a word or phrase, matched whole and in any case. It also hides a site or an author of just that name."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Protocol, TypedDict

import regex

from core.domain.links import domain_of
from core.domain.phrases import author_key, phrase_pattern
from core.domain.story import Story


class Headlined(Protocol):
    """Is anything that a mute can be tried on. It may also have `authors`."""

    @property
    def headline(self) -> str: ...

    @property
    def domain(self) -> str: ...


class SourceFilter(TypedDict):
    """A mute for one source. It is a dictionary because each digest stores its mutes as JSON."""

    words: str
    source_id: int
    source: str  # This is the source's title.
    only: bool  # The source's stories are hidden unless they have these words, or those of another such filter.


Mute = str | SourceFilter


def mute_key(text: str) -> str:
    """Puts typed words into the form that is stored, which is empty for asterisks alone. A link stands for its site."""
    text = " ".join(text.lower().split()).lstrip("* ")
    is_link = regex.fullmatch(r"\w+://\S+|www\.\S+|[\w.-]+\.[a-z]{2,}/\S*", text)
    site = domain_of(text if "://" in text else f"https://{text}") if is_link else ""
    return site or text


def mute_name(mute: Mute) -> str:
    """Names a mute in the words that `unmute` takes."""
    if isinstance(mute, str):
        return mute
    return f"{'all but ' if mute['only'] else ''}{mute['words']} in {mute['source']}"


class Mutes:
    """Tries a desk's mutes on stories."""

    def __init__(self, mutes: Sequence[Mute]) -> None:
        self._everywhere = _Keys([mute for mute in mutes if isinstance(mute, str)])
        by_source = defaultdict(list)
        for mute in mutes:
            if not isinstance(mute, str):
                by_source[mute["source_id"]].append(mute)
        self._by_source = {source_id: _SourceKeys(filters) for source_id, filters in by_source.items()}

    def hiding(self, story: Headlined, source_ids: Collection[int] = ()) -> str | None:
        """Names the mute that hides a story, if any. Filters hide it only if none of its sources lets it through.

        A `Story` knows its sources; for anything else, they are given.
        """
        if key := self._everywhere.found_in(story):
            return key
        if isinstance(story, Story) and self._by_source:
            source_ids = [share.source_id for share in story.shares]
        if not source_ids or any(source_id not in self._by_source for source_id in source_ids):
            return None
        names = [self._by_source[source_id].hiding(story) for source_id in source_ids]
        return names[0] if all(names) else None


class _Keys:
    def __init__(self, keys: Sequence[str]) -> None:
        self._sites = [(key, f".{key.lstrip('.')}") for key in keys if "." in key]
        self._authors = {author_key(key): key for key in keys if author_key(key)}
        # Looking for a phrase's longest run of letters first spares nearly every story the pattern.
        self._phrases = [(key, _longest_word(key)) for key in keys]

    def found_in(self, story: Headlined) -> str | None:
        host, headline = f".{story.domain}", story.headline.lower()
        for key, ending in self._sites:
            if story.domain and host.endswith(ending):
                return key
        for key, letters in self._phrases:
            if letters in headline and _pattern(key).search(headline):
                return key
        authors = map(author_key, getattr(story, "authors", ()))
        return next((self._authors[author] for author in authors if author in self._authors), None)


class _SourceKeys:
    def __init__(self, filters: Sequence[SourceFilter]) -> None:
        self._source = filters[0]["source"]
        self._wanted = [each["words"] for each in filters if each["only"]]
        self._wanted_keys = _Keys(self._wanted)
        self._muted_keys = _Keys([each["words"] for each in filters if not each["only"]])

    def hiding(self, story: Headlined) -> str | None:
        if key := self._muted_keys.found_in(story):
            return f"{key} in {self._source}"
        if self._wanted and not self._wanted_keys.found_in(story):
            return f"all but {', '.join(self._wanted)} in {self._source}"
        return None


def _longest_word(key: str) -> str:
    words = [word for word in regex.findall(r"\w+", key) if word != "and"]  # A headline may have "&" for it.
    return max(words, key=len, default="")


@lru_cache(maxsize=4096)
def _pattern(key: str) -> regex.Pattern[str]:
    # A short word keeps its asterisk, as in "A*".
    if regex.search(r"\w{3}\*$", key):
        return regex.compile(phrase_pattern(key[:-1], open_ended=True))
    return regex.compile(phrase_pattern(key, plural=True))
