"""A story as a message."""

from collections.abc import Sequence

from core.domain.chat import Line, Link, Span, StoryCard
from core.domain.story import Story

LONGEST_SOURCE_NAME = 60
MOST_OUTLETS_NAMED = 5


def story_card(story: Story, position: int, reason: str, labels: Sequence[str] = ()) -> StoryCard:
    details: list[Line] = [[*_origin(story), f" · {reason}"]]
    if labels:
        details.append([" · ".join(labels)])
    return StoryCard(story.headline, story.url, details, position)


def _origin(story: Story) -> list[Span]:
    """Where the story is published, who brought it here, and where else it was told."""
    first, *others = dict.fromkeys(share.source[:LONGEST_SOURCE_NAME] for share in story.shares) or [story.domain]
    # As links, so that a story which was merged by mistake can still be read.
    tellings = {
        telling.link_key: Link(telling.domain, telling.url)
        for telling in story.merged
        if telling.link_key != story.link_key and not all(share.by_member for share in telling.shares)
    }
    elsewhere: list[Span] = [*tellings.values()] or [*others]
    spans: list[Span] = [first if first.endswith(story.domain) else f"{story.domain} via {first}"]
    for number, outlet in enumerate(elsewhere[:MOST_OUTLETS_NAMED]):
        spans += [", " if number else ", also in ", outlet]
    if rest := elsewhere[MOST_OUTLETS_NAMED:]:
        spans.append(f" and {len(rest)} more")
    return spans
