"""Says what members' reactions on one story amount to."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

VOTE_MEANINGS = ("like", "dislike")
SENTIMENT_MEANINGS = ("positive", "negative", "neutral", "off-topic")

# The first emoji of each meaning is the one that the bot puts in place.
DEFAULT_MEANINGS = {
    **dict.fromkeys("👍❤🔥⭐💯👏🙌💡", "like"),
    **dict.fromkeys("👎🥱💤", "dislike"),
    **dict(zip("📈📉➖🚫", SENTIMENT_MEANINGS, strict=True)),
}

NUMBERS = (*(f"{digit}\ufe0f\u20e3" for digit in range(1, 10)), "🔟")  # of the stories in a compact digest
LIKED_BY_NUMBER = "like"  # A story's own number is stored as this, since on any other story it means nothing.

_TONES_AND_SELECTORS = re.compile("[\U0001f3fb-\U0001f3ff\ufe0f]")


def plain_emoji(emoji: str) -> str:
    return _TONES_AND_SELECTORS.sub("", emoji)


def number_emoji(position: int) -> str:
    return NUMBERS[position - 1]


def vote_of(emoji: Iterable[str], meanings: Mapping[str, str]) -> int:
    """Returns 1, -1, or 0 for no vote. Any number of likes count once, and both thumbs cancel."""
    meant = {"like" if each == LIKED_BY_NUMBER else meanings.get(plain_emoji(each)) for each in emoji}
    return ("like" in meant) - ("dislike" in meant)


def correction_of(emoji_by_voter: Iterable[Iterable[str]], meanings: Mapping[str, str]) -> str | None:
    """Returns the sentiment label that most voters chose. A tie corrects nothing."""
    counts = Counter(
        label
        for emoji in emoji_by_voter
        for label in {meanings.get(plain_emoji(each)) for each in emoji}
        if label in SENTIMENT_MEANINGS
    )
    leaders = [label for label, count in counts.items() if count == max(counts.values())]
    return leaders[0] if len(leaders) == 1 else None


def first_emoji(wanted: Iterable[str], meanings: Mapping[str, str]) -> list[str]:
    firsts = {meaning: emoji for emoji, meaning in reversed(list(meanings.items()))}
    return [firsts[meaning] for meaning in wanted if meaning in firsts]
