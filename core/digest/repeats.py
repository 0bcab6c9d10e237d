"""Drops the events that a desk has seen, without letting a member's decoy pass for one of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from core.domain.story import Story
from core.events.turns import unseen_events


def not_yet_shown(events: Sequence[Story], shown: Sequence[Story]) -> list[Story]:
    """Anything shown can hide what only members shared, but only what is vouched for can hide a source's story."""
    from_members = [event for event in events if event.from_members]
    from_sources = [event for event in events if not event.from_members]
    links = {telling.link_key for event in from_sources for telling in event.tellings if not telling.from_members}
    vouched_for = [kept for event in shown if (kept := _vouched_for(event, links))]
    return [*unseen_events(from_sources, vouched_for), *unseen_events(from_members, shown)]


def _vouched_for(event: Story, links_of_sources: Collection[str]) -> Story | None:
    """Keeps a member's telling only if it had the page's own headline, and a source now brings that very page."""
    kept = [
        telling
        for telling in event.tellings
        if not telling.from_members or (not telling.typed and telling.link_key in links_of_sources)
    ]
    return replace(kept[0], merged=tuple(kept[1:])) if kept else None
