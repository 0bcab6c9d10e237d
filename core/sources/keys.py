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
# These name public things on YouTube, EDGAR, arXiv, hnrss and the like.
_PUBLIC_ID = re.compile(r"channel_id|playlist_id|cik", re.I)
_PUBLIC_PARAMETER = re.compile(
    r"action|dateb|owner|company|start|max_results|sort(?:by|order)|points|comments|utm_\w+", re.I
)
_PRIVATE_SEGMENT = re.compile(r"private|secret|personal|(?:api[-_]?)?keys?|tokens?|auth|k|passw(?:or)?d", re.I)
# These are also what a section may be about, so they count only before something other than the feed's file.
_MAY_ANNOUNCE_KEY = re.compile(r"access|pass|code", re.I)
_FEED_FILE = re.compile(r"(?:feeds?|rss2?|atom|index)?", re.I)
# No word is this long, or mixes letters with digits, or keeps changing case.
_RANDOM = re.compile(r"[^\W_]{16,}|\d{11,}|(?=.*\d)(?=.*[A-Za-z])\w{6,}|(?:[A-Z]*[a-z]{1,2}[A-Z]){3}.*")
_SWITCH = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])|[a-z](?=[A-Z])")
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}|[a-z]{28}|(?:\d[a-z]*){5}", re.I)
# Words and slugs have neither digits nor a capital after a small letter.
_NO_WORD = re.compile(r"\d|[a-z][A-Z]")
_SHORTEST_INSIDE_WORD = 6  # Shorter keys turn up inside ordinary words by chance.


def is_keyed(source: Source) -> bool:
    """Tells whether a source's address may hold a key. In doubt it does, since a key cannot be called back."""
    in_packs = {each.address for pack in packs().values() for each in pack.sources}
    return source.kind == "feed" and source.address not in in_packs and bool(_possible_keys(source.address))


def reveals_key(title: str, address: str) -> bool:
    """Tells whether the title repeats a link, the feed's own address, or a part of it that could be its key."""
    parts = urlsplit(address)
    if "://" in title or (len(parts.path) > 1 and f"{parts.hostname}{parts.path}" in title):
        return True
    # A short code is mostly a year or a version. One that the title repeats may well be the subscriber's.
    pieces = (piece for each in _segments(parts.path) for piece in (each, *re.findall(r"[^\W_]{4,}", each)))
    suspects = [*_possible_keys(address), parts.query, *filter(_NO_WORD.search, pieces)]
    return any(_repeats(title, each) for each in suspects if each)


def _possible_keys(address: str) -> list[str]:
    """An empty one stands for an address that calls itself private."""
    parts = urlsplit(address)
    labels = (parts.hostname or "").split(".")
    on_reddit = labels[-2:] == ["reddit", "com"] and parts.path.startswith("/r/")
    keys = _tokens(" ".join(labels[:-2]))
    if login := parts.password or parts.username:
        keys.append(unquote(login))
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if name.lower() == "feed":  # It is WordPress's name for the format, and Reddit's for the key.
            keys += [value] if on_reddit else _random_pieces(value)
        if _SUBJECT.fullmatch(name) or _PUBLIC_PARAMETER.fullmatch(name):
            keys += _tokens(value)
        elif not _PUBLIC_ID.fullmatch(name):
            keys.append(value or name)
    if on_reddit:  # A subreddit's name may look random.
        return keys
    for segment, after in pairwise([*_segments(parts.path), ""]):
        keys += _random_pieces(segment)
        if _PRIVATE_SEGMENT.fullmatch(segment) or (
            _MAY_ANNOUNCE_KEY.fullmatch(segment) and not _FEED_FILE.fullmatch(after)
        ):
            keys.append("" if _FEED_FILE.fullmatch(after) else after)
    return keys


def _segments(path: str) -> list[str]:
    return [re.sub(r"\.(?:xml|rss|atom|json)$", "", each) for each in unquote(path).split("/")]


def _random_pieces(text: str) -> list[str]:
    return [piece for piece in re.findall(r"[^\W_]+", text) if _RANDOM.fullmatch(piece)]


def _tokens(text: str) -> list[str]:
    """Finds keys where names such as "RTX4090" and "thedailyupside" are usual, so it asks more than a path does."""
    return [
        run
        for run in re.findall(r"[\w-]{12,}", text, re.ASCII)
        if len(_SWITCH.findall(run)) >= 3 or any(map(_UNSPEAKABLE.search, re.findall(r"[^\W_]{12,}", run)))
    ]


def _repeats(title: str, key: str) -> bool:
    pattern = re.escape(key)
    if len(key) < _SHORTEST_INSIDE_WORD:
        pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
    return re.search(pattern, title, re.I) is not None
