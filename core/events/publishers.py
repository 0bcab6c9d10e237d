"""Says who published a story, so that a publisher counts once however many feeds and hosts it has."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, lru_cache

from publicsuffixlist import PublicSuffixList

from core.domain.story import Share, Story


def publisher_of(story: Story) -> str:
    """Returns a name that is the same for bbc.com and news.bbc.co.uk, and differs for two blogs on github.io."""
    return registered_name(story.domain)


def outlets_of(event: Story) -> set[str]:
    """Returns the publishers that told an event. What only members shared is no coverage."""
    return {publisher_of(telling) for telling in event.tellings if not telling.from_members}


def articles_of(event: Story) -> int:
    """Returns the most articles that one feed brought from one publisher, so that further feeds add nothing."""
    headlines = defaultdict(set)
    for telling in event.tellings if event.merged else ():
        for share in _from_feeds(telling.shares):
            headlines[_feed(share), publisher_of(telling)].add(telling.headline)
    return max(map(len, headlines.values()), default=1)


class Feeds:
    """Tells a publisher's own feeds from those that pass on others' links, by what each has brought."""

    def __init__(self, stories: Iterable[Story]) -> None:
        brought: dict[Hashable, Counter[str]] = defaultdict(Counter)
        for story in stories:
            for share in _from_feeds(story.shares):
                brought[_feed(share)][publisher_of(story)] += 1
        self._owners: dict[Hashable, str] = {}
        for feed, publishers in brought.items():
            [(publisher, count)] = publishers.most_common(1)
            if 2 * count > publishers.total():
                self._owners[feed] = publisher

    def is_original(self, story: Story) -> bool:
        """Tells whether the publisher's own feed brought the story, and so gave it its own headline."""
        return any(self._owners.get(_feed(share)) == publisher_of(story) for share in _from_feeds(story.shares))

    def count_independent(self, shares: Sequence[Share]) -> int:
        return len({self._owners.get(_feed(share), _feed(share)) for share in _from_feeds(shares)})


def _from_feeds(shares: Sequence[Share]) -> list[Share]:
    return [share for share in shares if not (share.account or share.by_member)]


def _feed(share: Share) -> Hashable:
    return share.source_id, share.source


@lru_cache(maxsize=8192)
def registered_name(domain: str) -> str:
    if domain.replace(".", "").isdigit():
        return domain
    return (_suffixes().privatesuffix(domain) or domain).partition(".")[0]


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
