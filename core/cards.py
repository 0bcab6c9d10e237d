"""A story as a message."""

from collections.abc import Sequence

from core.chat import Line, StoryCard
from core.stories import Story
from core.wording import listed

LONGEST_SOURCE_NAME = 60


def story_card(story: Story, position: int, reason: str, labels: Sequence[str] = ()) -> StoryCard:
    details: list[Line] = [[" · ".join(filter(None, [origin(story), reason]))]]
    if labels:
        details.append([" · ".join(labels)])
    return StoryCard(story.headline, story.url, details, position)


def origin(story: Story) -> str:
    """Where the story is published, who brought it here, and where else it was told."""
    first, *others = dict.fromkeys(share.source[:LONGEST_SOURCE_NAME] for share in story.shares) or [story.domain]
    reported = [telling for telling in story.merged if not all(share.by_member for share in telling.shares)]
    elsewhere = [telling.domain for telling in reported if telling.domain != story.domain] or others
    also = f", also in {listed(list(dict.fromkeys(elsewhere)), 4)}" if elsewhere else ""
    return (first if first.endswith(story.domain) else f"{story.domain} via {first}") + also
