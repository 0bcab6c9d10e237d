"""The watchlist's part of a digest."""

from collections.abc import Mapping, Sequence

from core.digest.cards import story_card
from core.digest.watchlist import Coverage, Mention
from core.domain.chat import Bold, Line, Link, Message, Span
from core.domain.desk import Desk
from core.domain.digest import Post
from core.domain.emoji import SENTIMENT_MEANINGS, first_emoji
from core.domain.english import listed
from core.domain.story import Story
from core.events.grouping import merge, same_story

MOST_CARDS = 3  # Further companies' strongest stories are links in the summary, to keep the digest short.


def labels_of(story: Story, covered: Sequence[Coverage]) -> dict[str, str]:
    """By company, the label of each that the story names."""
    ids = _ids(story)
    return {c.company.name: m.label for c in covered for m in c.mentions if not ids.isdisjoint(_ids(m.story))}


def label_texts(labels: Mapping[str, str], meanings: Mapping[str, str]) -> list[str]:
    return [" ".join([*first_emoji([label], meanings), f"{name}: {label}"]) for name, label in labels.items()]


def watch_posts(desk: Desk, covered: Sequence[Coverage], digest: Sequence[Story], shown: Sequence[Story]) -> list[Post]:
    """A line for each company, then cards for strongest and unsure stories that the desk has not seen."""
    if not any(company.mentions for company in covered):
        return []
    meanings = desk.preferences.meanings
    emoji = first_emoji(SENTIMENT_MEANINGS, meanings)
    numbered, linked, cards = list(digest), list[Story](), list[Post]()

    def unseen(mention: Mention) -> bool:
        return bool(merge([mention.story], [*shown, *numbered, *linked]))

    def add_card(company: str, mention: Mention, reason: str) -> None:
        numbered.append(mention.story)
        card = story_card(mention.story, len(numbered), reason, label_texts({company: mention.label}, meanings))
        cards.append(Post(card, mention.story, slot="watchlist", company=company, label=mention.label, emoji=emoji))

    def strongest(company: Coverage) -> list[Span]:
        for mention in company.strongest():
            if position := _position(mention.story, numbered):
                return [f" Strongest: no. {position}."]
            if unseen(mention) and len(cards) < MOST_CARDS:
                add_card(company.company.name, mention, "its strongest story")
                return [f" Strongest: no. {len(numbered)}."]
            if unseen(mention):
                linked.append(mention.story)
                return [" Strongest: ", Link(mention.story.headline, mention.story.url)]
        return []

    lines: list[Line] = [[Bold("Watchlist"), f": correct a story's label with {' '.join(emoji)}"]]
    lines += [[Bold(c.company.name), f": {c.tally()}.", *strongest(c)] for c in covered if c.mentions]
    if quiet := [c.company.name for c in covered if not c.mentions]:
        lines.append([f"Nothing on {listed(quiet, 10)}."])
    room = len(cards) + desk.preferences.unsure
    for company in covered:
        for mention in company.labelled("unsure"):
            if len(cards) < room and unseen(mention):
                add_card(company.company.name, mention, "which label fits?")
    return [Post(Message(lines), also_shows=linked), *cards]


def _position(story: Story, numbered: Sequence[Story]) -> int | None:
    ids = _ids(story)
    return next((n for n, other in enumerate(numbered, 1) if ids & _ids(other) or same_story(story, other)), None)


def _ids(story: Story) -> set[int]:
    return {telling.id for telling in (story, *story.merged)}
