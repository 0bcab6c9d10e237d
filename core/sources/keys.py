"""Finds the parts of a feed's address that could be its key, so that no title or export gives one away."""

import re
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlsplit

from core.sources.adding.packs import packs
from core.sources.types import Source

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
# These name public things on YouTube, EDGAR, arXiv, hnrss and the like.
_PUBLIC_PARAMETER = re.compile(
    r"channel_id|playlist_id|cik|action|dateb|owner|company|start|max_results|sort(?:by|order)|points|comments|utm_\w+",
    re.I,
)
_PRIVATE_SEGMENT = re.compile(r"private|secret|personal|(?:api[-_]?)?keys?|tokens?|auth|k", re.I)
# No word is this long, or mixes letters with digits, or keeps changing case.
_RANDOM = re.compile(r"[^\W_]{16,}|\d{11,}|(?=.*\d)(?=.*[A-Za-z])\w{6,}|(?:[A-Z]*[a-z]{1,2}[A-Z]){3}.*")


def is_keyed(source: Source) -> bool:
    """Tells whether a source's address may hold a key. In doubt it does, since a key cannot be called back."""
    in_packs = {each.address for pack in packs().values() for each in pack.sources}
    if source.kind != "feed" or source.address in in_packs:
        return False
    parts = urlsplit(source.address)
    names = [name for name, _ in parse_qsl(parts.query, keep_blank_values=True)]
    if parts.username or parts.password:
        return True
    if not all(_SUBJECT.fullmatch(name) or _PUBLIC_PARAMETER.fullmatch(name) for name in names):
        return True
    if parts.path.startswith("/r/") and source.host.endswith("reddit.com"):
        return "feed" in names  # A subreddit's name may look random, and Reddit calls its key "feed".
    path = unquote(parts.path)
    if any(_PRIVATE_SEGMENT.fullmatch(segment) for segment in path.split("/")):
        return True
    feeds = " ".join(value for name, value in parse_qsl(parts.query) if name.lower() == "feed")
    return any(_RANDOM.fullmatch(piece) for piece in re.findall(r"[^\W_]+", f"{path} {feeds}"))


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
