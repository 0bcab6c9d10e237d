"""Composes a digest from a desk's pool. The same pool always gives the same digest."""

from core.digest.alerts import alert_lines, recent_alerts
from core.digest.cards import Cards
from core.digest.header import delivery_notes, header, source_notes
from core.digest.pool import Pool
from core.digest.snapshot import Snapshot
from core.digest.watchlist_section import label_texts, labels_of, watch_posts
from core.domain.chat import Line
from core.domain.digest import Edition, EditionKind, Post
from core.domain.emoji import NUMBERS, VOTE_MEANINGS, first_emoji, number_emoji
from core.domain.english import counted, listed
from core.domain.schedule import EditionSlot
from core.ranking.selection import Slot, select_digest

EXPLORING = "🧭 Exploring"


def compose(pool: Pool, scheduled: EditionSlot | None = None, posted: bool = True) -> Edition:
    """Without a slot it is an extra edition. A preview is the one edition that is not `posted`."""
    snapshot = pool.snapshot
    desk, now, window = snapshot.desk, snapshot.now, snapshot.window
    today = desk.schedule.local(now).date()
    cards = Cards(now, posted, summaries=desk.preferences.summaries and not desk.preferences.compact)

    size = min(desk.preferences.size, len(NUMBERS)) if desk.preferences.compact else desk.preferences.size
    slots = select_digest(pool.taste, pool.ranked, size, f"{desk.place.channel} {today}")
    posts = [_story_post(pool, slot, position, cards) for position, slot in enumerate(slots, 1)]
    # The counts are of what has come in since the last edition; a runner-up from before it still has its label.
    news = [each.since(window.track.last_edition_at or window.since) for each in pool.covered]
    alerted = [each.event for each in recent_alerts(snapshot)]
    posts += watch_posts(desk, pool.covered, news, [slot.story for slot in slots], cards, alerted)

    notes = delivery_notes(desk, window.track, scheduled) if scheduled else []
    notes += source_notes(snapshot.followed, not slots, now) + _unranked_notes(snapshot, posted)
    notes += alert_lines(snapshot)
    top = Post(header(desk, today, scheduled, len(slots), len(pool.ranked), notes))
    return Edition(
        kind=EditionKind.SCHEDULED if scheduled else EditionKind.EXTRA,
        key=scheduled.key if scheduled else None,
        local_date=today,
        covers_until=now,
        posts=[top, *posts],
        considered=len(pool.ranked),
        # The day's next edition takes over the stories of one that is still unposted, so that two never come at once.
        expires_at=desk.schedule.slots(today).get(EditionSlot(today, scheduled.number + 1)) if scheduled else None,
        told={each.id: each.trouble(now) for each in snapshot.followed if each.trouble(now) != each.told},
        mutes=snapshot.mutes,
        ranked_ids=[story.id for story in snapshot.stories] if window.over_quota else None,
    )


def _story_post(pool: Pool, slot: Slot, position: int, cards: Cards) -> Post:
    preferences = pool.snapshot.desk.preferences
    meanings = preferences.meanings
    labels = labels_of(slot.story, pool.covered)
    if slot.exploring:
        reason = f"{EXPLORING}: {slot.reason}"
    elif slot.story in pool.namesakes:
        reason = pool.shared_reason(next(each for each in pool.ranked if each.story is slot.story))
    else:
        reason = slot.reason
    return Post(
        cards.card(slot.story, position, reason, label_texts(labels, meanings)),
        slot.story,
        slot.score,
        "exploring" if slot.exploring else "ranked",
        company=next(iter(labels), None),
        label=next(iter(labels.values()), None),
        emoji=[number_emoji(position)] if preferences.compact else first_emoji(VOTE_MEANINGS, meanings),
    )


def _unranked_notes(snapshot: Snapshot, posted: bool) -> list[Line]:
    notes: list[Line] = []
    brought = snapshot.window.over_quota
    if cut := [f"{each.source.label} ({brought[each.id]:,})" for each in snapshot.followed if each.id in brought]:
        latest = f"the latest {snapshot.window.quota:,}{' of each' if len(cut) > 1 else ''}"
        notes.append([f"⚠️ More stories came than a digest can rank. I ranked {latest} from {listed(cut)}."])
    if snapshot.unread:
        unread = counted(snapshot.unread, "more story", "more stories")
        notes.append([f"Still reading {unread}, for the {'next ' if posted else ''}digest."])
    return notes
