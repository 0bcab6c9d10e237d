"""Works out which sources a member means, among those that a desk follows and those that it could."""

import re
from collections import Counter
from collections.abc import Sequence

from core.commands.arguments import bare_address, split_list, unquoted
from core.commands.call import Call, CommandError
from core.domain.chat import Command
from core.domain.command_spec import Suggestion
from core.domain.english import listed, quoted
from core.sources.adding.names import named_source
from core.sources.adding.packs import packs
from core.sources.health import Followed
from core.sources.types import Endpoints
from core.store.news import sources
from models.errors import UserError

LONGEST_SUGGESTION = 100

_NUMBER = re.compile(r"(?:#|no\.? ?|source )?(\d{1,9})\.?", re.ASCII)
_NUMBERS = re.compile(r"(\d{1,3})(?: ?(?:-|–|to) ?(\d{1,3}))?", re.ASCII)
_LIST_OF_NUMBERS = re.compile(r"#?\d(?:[\d\s,;#&–-]|and|to)*", re.ASCII)
_TAGLINE = re.compile(r"(?: [-–—|·»>]|:) .*")


class SourceNames:
    """Finds a desk's sources by number, address, title or site."""

    def __init__(self, followed: Sequence[Followed], endpoints: Endpoints) -> None:
        self.followed = followed
        self._endpoints = endpoints

    @classmethod
    async def of(cls, call: Call) -> "SourceNames":
        return cls(await call.services.db.read(sources.followed, call.desk.id), call.services.web.services)

    def named(self, name: str) -> list[Followed]:
        """Returns the sources that have just that name. Part of a name finds none."""
        text = unquoted(name).casefold()
        number = _NUMBER.fullmatch(text)
        if number and 0 < int(number[1]) <= len(self.followed):
            return [self.followed[int(number[1]) - 1]]
        address = bare_address(name)
        source = named_source(address, self._endpoints)
        if source is None:
            return self.titled(name)
        place = (source.kind, source.address)
        found = [each for each in self.followed if (each.source.kind, each.source.address) == place]
        found = found or self.titled(name)
        # A link with a path that is not followed must not stand for its neighbour on the same site.
        is_site = source.kind == "feed" and "/" not in address.split("://")[-1].strip("/")
        if is_site and not found:
            return [each for each in self.followed if f".{each.source.host}".endswith(f".{source.host}")]
        return found

    def titled(self, name: str) -> list[Followed]:
        """Returns the sources with that title, or else with that title before a tagline or after "The"."""
        text = unquoted(name).casefold()
        whole = [each for each in self.followed if text in (each.source.title.casefold(), each.source.label.casefold())]
        short = text.removeprefix("the ")
        return whole or [each for each in self.followed if short == _short_title(each.source.title)]

    def alike(self, name: str) -> list[Followed]:
        """Returns the sources whose title or site holds that text."""
        return [each for each in self.followed if unquoted(name).casefold() in each.source.label.casefold()]

    def one(self, name: str) -> Followed:
        """Returns the source of that name, or refuses with the nearest ones."""
        matches = self.named(name)
        if len(matches) == 1:
            return matches[0]
        # An address may hold a key, so it is not repeated.
        typed = "that address" if "/" in name else quoted(unquoted(name), 60)
        if matches:
            raise UserError(f"There are several sources for {typed}. Give a number instead: {self.numbered(matches)}.")
        if alike := self.alike(name):
            raise UserError(f"No source has just the name {typed}. For one of these, give: {self.numbered(alike)}.")
        raise CommandError(
            f"This desk follows no such source as {typed}. ", Command("newsdesk sources"), " lists and numbers them."
        )

    def split(self, text: str) -> list[str]:
        """Splits a list of names, numbers or ranges of numbers. A title keeps its own commas."""
        if self.named(text):
            return [text]
        if _LIST_OF_NUMBERS.fullmatch(text):
            ranges = [sorted((int(first), int(last or first))) for first, last in _NUMBERS.findall(text)]
            if not re.search(r"\d{4}", text):
                return [str(number) for first, last in ranges for number in range(first, last + 1)]
        names: list[str] = []
        for item in split_list(text):
            readings = ([item], re.split(" (?:and|&) ", item), source_list(item, self._endpoints))
            names += next((parts for parts in readings if all(map(self._is_known, parts))), [item])
        return names

    def number(self, followed: Followed) -> int:
        return self.followed.index(followed) + 1

    def numbered(self, some: Sequence[Followed]) -> str:
        return listed([f"{self.number(each)} for {each.source.label}" for each in some], 10)

    def _is_known(self, name: str) -> bool:
        return name.lower() in packs() or bool(self.named(name))


async def suggest_sources(call: Call) -> list[Suggestion]:
    """Offers each source by its label, which unlike its number stays the same when another is removed."""
    labels = [each.source.label for each in (await SourceNames.of(call)).followed]
    counts = Counter(label.casefold() for label in labels)
    suggestions = []
    for number, label in enumerate(labels, 1):
        is_usable = counts[label.casefold()] == 1 and len(label) <= LONGEST_SUGGESTION
        suggestions.append(Suggestion(f"{number}. {label}", label if is_usable else f"#{number}"))
    return suggestions


def source_list(text: str, endpoints: Endpoints) -> list[str]:
    """Splits addresses, accounts and starter packs that have spaces or commas between them."""
    names: list[str] = []
    for word in re.sub(r"(?i)(?<!\S)hacker news\b", "hn", text).split():
        # A comma may belong to an address, where it is followed by no other address.
        between = r",(?=https?://|r/|@)" if "/" in word else ","
        parts = [word] if "?" in word else re.split(between, word)
        for part in filter(None, (bare_address(part.rstrip(",;")) for part in parts)):
            is_source = part.lower() in packs() or named_source(part, endpoints) is not None
            if names and "?" in names[-1] and not is_source and part != "and":
                names[-1] += f" {part}"  # The address of a search was pasted with spaces in its query.
            elif part.lower() not in ("and", "&", "+"):
                names.append(part)
    return list(dict.fromkeys(names)) or [text]


def _short_title(title: str) -> str:
    return _TAGLINE.sub("", title).casefold().removeprefix("the ")
