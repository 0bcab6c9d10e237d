"""Composes a desk's digest, and records it in the outbox."""

from datetime import datetime

from core.digest.cards import story_card
from core.digest.header import delivery_notes, header, source_notes
from core.digest.pool import Archive
from core.digest.watchlist import coverage
from core.digest.watchlist_section import label_texts, labels_of, watch_posts
from core.domain.desk import Desk
from core.domain.digest import Edition, Post
from core.domain.emoji import VOTE_MEANINGS, first_emoji
from core.store import desks, digests, outbox, sources, steering

EXPLORING = "🧭 Exploring"


def compose(archive: Archive, desk: Desk, now: datetime, scheduled: bool) -> Edition:
    from core.ranking.selection import select_digest

    today = desk.schedule.local(now).date()
    meanings = desk.preferences.meanings
    pool = archive.pool(desk, now)
    slots = select_digest(pool.taste, pool.ranked, desk.preferences.size, f"{desk.id} {today}")
    covered = coverage(archive, desk, pool.since, now)
    # The counts are of what has come in since the last edition; a runner-up from before it still has its label.
    news = [company.since(pool.track.last_edition_at or pool.since) for company in covered]

    posts = []
    for position, slot in enumerate(slots, 1):
        labels = labels_of(slot.story, covered)
        reason = f"{EXPLORING}: {slot.reason}" if slot.exploring else slot.reason
        posts.append(
            Post(
                story_card(slot.story, position, reason, label_texts(labels, meanings)),
                slot.story,
                slot.score,
                "exploring" if slot.exploring else "ranked",
                company=next(iter(labels), None),
                label=next(iter(labels.values()), None),
                emoji=first_emoji(VOTE_MEANINGS, meanings),
            )
        )
    if slots:
        posts += watch_posts(desk, news, [slot.story for slot in slots], pool.shown)

    followed = archive.db.read_now(sources.followed, desk.id)
    notes = (delivery_notes(desk, pool.track, today) if scheduled else []) + source_notes(followed, not slots, now)
    top = Post(header(desk, today, scheduled, len(slots), len(pool.ranked), notes))
    told = {f.id: f.trouble(now) for f in followed if f.trouble(now) != f.told}
    return Edition(
        today, scheduled, now, [top, *posts], len(pool.ranked), told, archive.db.read_now(steering.mutes_of, desk.id)
    )


def publish(archive: Archive, desk_id: int, now: datetime, scheduled: bool) -> Edition | None:
    """None if no scheduled digest is due. An extra edition with no story is returned but not posted."""
    archive.db.write_now(outbox.expire, desk_id, now)
    while True:
        after = archive.db.read_now(digests.latest_id, desk_id)
        desk = archive.db.read_now(desks.get, desk_id)
        if scheduled and (desk.paused or not desk.calendar.due(now)):
            return None
        edition = compose(archive, desk, now, scheduled)
        if not (scheduled or edition.considered) or archive.db.write_now(digests.record, desk, edition, after):
            return edition
