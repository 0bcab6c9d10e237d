"""Finds the parts of a feed's address that could be its key, so that no title gives one away."""

import re
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlsplit

# Parameters that say what a feed is about. Any other may hold a key, whatever it is called.
_SUBJECT = re.compile(
    r"q|s|query|search(?:_query)?|terms?|keywords?|tags?|topic|cat(?:egory)?|section|type|feed|format|output|sort"
    r"|lang(?:uage)?|hl|gl|ceid|page|limit|count",
    re.I,
)
_ANNOUNCES_KEY = re.compile(r"k|(?:api[-_]?)?keys?|tokens?|secret|private|auth|access|pass(?:word)?|code", re.I)
# Words and slugs have neither digits nor a capital after a small letter.
_NO_WORD = re.compile(r"\d|[a-z][A-Z]")
_SHORTEST_INSIDE_WORD = 6  # Shorter keys turn up inside ordinary words by chance.


def reveals_key(title: str, address: str) -> bool:
    """Tells whether the title repeats a link, the feed's own address, or a part of it that could be its key."""
    parts = urlsplit(address)
    if "://" in title or (len(parts.path) > 1 and f"{parts.hostname}{parts.path}" in title):
        return True
    return any(_repeats(title, key) for key in _possible_keys(address) if key)


def _possible_keys(address: str) -> list[str]:
    parts = urlsplit(address)
    keys = [parts.query, unquote(parts.password or parts.username or "")]
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if not _SUBJECT.fullmatch(name) or (len(value) >= 12 and " " not in value and _NO_WORD.search(value)):
            keys.append(value or name)
    segments = [re.sub(r"\.(?:xml|rss|atom|json)$", "", unquote(each)) for each in parts.path.split("/")]
    for before, segment in pairwise(segments):
        if _ANNOUNCES_KEY.fullmatch(before):
            keys.append(segment)
        keys += [piece for piece in (segment, *re.findall(r"[^\W_]{4,}", segment)) if _NO_WORD.search(piece)]
    return keys


def _repeats(title: str, key: str) -> bool:
    pattern = re.escape(key)
    if len(key) < _SHORTEST_INSIDE_WORD:
        pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
    return re.search(pattern, title, re.I) is not None
