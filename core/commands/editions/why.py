"""`why` says whether a story was seen, shown, merged, muted, cut or outranked."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from core.commands.call import Call, CommandError
from core.commands.command import ChatCommand
from core.commands.finding.search import find
from core.digest.cards import named_link, other_tellings
from core.digest.pool import Pool
from core.digest.repeats import not_yet_shown
from core.digest.snapshot import load_shown
from core.domain.chat import ALERT_POSITION, Command, Line, Message, Span, say
from core.domain.command_spec import Option
from core.domain.desk import Desk
from core.domain.english import counted, listed, quoted
from core.domain.links import link_key
from core.domain.mutes import Mutes
from core.domain.schedule import day_name
from core.domain.story import Story
from core.ranking.reasons import fit_of, reasons
from core.store.news import archive, sources
from core.store.posts import digests, shown
from core.store.posts.digests import PastDigest
from core.store.posts.shown import ShownEvent
from core.store.retention import KEEP_MESSAGES, KEEP_STORIES

REPEATS_TRIED = 10

_POSITION = re.compile(r"(?:no\.? ?|#)?([0-9]{1,3})", re.IGNORECASE)

WHY = ChatCommand(
    "newsdesk why",
    "Why a story was shown or missed",
    Option("link", "The story's link, words that describe it, its number in the last digest, or an arXiv id"),
)


@WHY.form(
    "<link, words or number>",
    "Says whether it was seen, shown, merged, muted, cut or outranked",
    example="https://example.com/story",
)
async def why(call: Call, text: str) -> Message:
    services, desk = call.services, call.desk
    if position := _POSITION.fullmatch(text):
        return await services.db.read(_at_position, desk, int(position[1]))
    await services.reader.prepare_answer(desk, call.now, services.foreground)
    return await services.compute(_answer, call, text)  # In one turn, since each waits behind other commands.


def _answer(call: Call, text: str) -> Message:
    services, desk = call.services, call.desk
    wanted, hits = find(call, text)
    if wanted.link and not hits:
        return services.db.read_now(_not_among_stories, desk, link_key(wanted.link))
    if not hits:
        raise CommandError(f"Not seen: this desk has no {wanted}. Try other words, or the story's link.")
    story_id = hits[0].story.id
    services.reader.read([story_id])
    return _explain(call, services.pools.pool(desk, call.now), story_id)


def _at_position(connection: Connection, desk: Desk, position: int) -> Message:
    outbox_id = digests.latest_card(connection, desk.id, position)
    if outbox_id and (posted := shown.in_message(connection, desk.id, outbox_id)):
        return Message([_link(posted.event), *_shown(desk, posted, posted.event.link_key)])
    raise CommandError(f"The last digest has no story {position}. Give its link, or words of its headline.")


def _not_among_stories(connection: Connection, desk: Desk, key: str) -> Message:
    if posted := shown.with_link(connection, desk.id, key):
        telling = next(telling for telling in posted.event.tellings if telling.link_key == key)
        return Message([[quoted(telling.headline)], *_shown(desk, posted, key)])
    failing = [each.source.label for each in sources.followed(connection, desk.id) if each.failures]
    return say(
        f"Not seen: none of this desk's sources brought that link as news in the last {KEEP_STORIES.days} days. ",
        f"Failing just now: {listed(failing)}. " if failing else "",
        Command("newsdesk share <link>"),
        " puts it into the pool.",
    )


def _explain(call: Call, pool: Pool, story_id: int) -> Message:
    db, desk, reader = call.services.db, call.desk, call.services.models.reader_identity()
    found = db.read_now(archive.load, desk, [story_id], call.now, reader)
    if not found:
        return say("Not seen: that story's source has just been removed.")
    [story] = found
    seen_at = story.seen_at or story.dated_at
    brought = listed(list(dict.fromkeys(share.source or "a source since removed" for share in story.shares)))
    seen: Line = [*_link(story), f" came from {brought} on {day_name(desk.schedule.local(seen_at))}."]

    if posted := _shown_as(story, pool, db.read_now(load_shown, desk, [story], call.now, reader)):
        return Message([seen, *_shown(desk, posted, story.link_key)])
    if mute := Mutes(pool.snapshot.mutes).hiding(story):
        undo = Command(f"newsdesk unmute {mute}")
        return Message([seen, [f"Muted: this desk hides {quoted(mute)}. ", undo, " undoes that."]])
    if _in_snapshot(story, pool) and _place_of(story, pool) is None:
        return Message([seen, ["Merged: its other tellings repeat news that this desk has been shown."]])

    if seen_at < call.now - KEEP_MESSAGES:
        fate: list[Line] = [["Not shown. The record of that day's digest is no longer kept."]]
    elif past := db.read_now(digests.first_after, desk.id, seen_at):
        fate = [[_past_fate(story, past)], *_fit_today(story, pool)]
    else:
        fate = _standing(story, pool)
    return Message([seen, *fate, ["To see more like it: ", Command("newsdesk like <link>"), "."]])


def _shown_as(story: Story, pool: Pool, earlier: Sequence[ShownEvent]) -> ShownEvent | None:
    """Finds the shown event that had this story, or that it repeats."""
    for each in reversed(earlier):
        if any(telling.id == story.id for telling in each.event.tellings):
            return each
    if _place_of(story, pool):
        return None

    def closeness(each: ShownEvent) -> tuple[bool, float]:
        tellings = each.event.tellings
        twin = any(story.link_key == other.link_key or story.headline == other.headline for other in tellings)
        return twin, max(float(story.vector @ other.vector) for other in tellings)

    closest = sorted(earlier, key=closeness, reverse=True)[:REPEATS_TRIED]
    return next((each for each in closest if not not_yet_shown([story], [each.event])), None)


def _shown(desk: Desk, posted: ShownEvent, key: str) -> list[Line]:
    verb = "Shown" if posted.confirmed else "Picked, but not confirmed as posted,"
    when = f"{verb} on {day_name(desk.schedule.local(posted.at))}"
    if posted.event.link_key != key:
        return [["Merged: it is the same news as ", *_link(posted.event), f". {when}."]]
    if posted.card is None:
        return [[f"{when}."]]
    place = "an alert" if posted.card.position == ALERT_POSITION else f"no. {posted.card.position}"
    return [[f"{when} as {place}:"], *posted.card.details, *_also_told(posted.event)]


def _also_told(event: Story) -> list[Line]:
    lines: list[Line] = [["• ", *_link(telling)] for telling in other_tellings(event)]
    return [["Also told in:"], *lines] if lines else []


def _past_fate(story: Story, past: PastDigest) -> str:
    day = day_name(past.local_date)
    if mute := Mutes(past.mutes).hiding(story):
        return f"Muted: on {day} this desk was hiding {quoted(mute)}."
    if past.ranked_ids is not None and story.id not in past.ranked_ids:
        return f"Cut: it was not ranked on {day}, when its source brought more stories than a digest can rank."
    return f"Outranked: it was not picked from the {counted(past.considered, 'story', 'stories')} of {day}."


def _standing(story: Story, pool: Pool) -> list[Line]:
    """Says where a story stands that no scheduled digest has covered yet."""
    window = pool.snapshot.window
    if place := _place_of(story, pool):
        ranked = pool.ranked[place - 1]
        event = ranked.story
        reason = pool.shared_reason(ranked) if event in pool.namesakes else reasons(pool.taste, [ranked])[0]
        size = pool.snapshot.desk.preferences.size
        waiting: Line = [f"Waiting: it ranks {place} of {len(pool.ranked)} for a digest of {size}; {reason}."]
        if event.link_key != story.link_key:
            return [["Merged: it is the same news as ", *_link(event), "."], waiting, *_also_told(event)]
        return [waiting, *_also_told(event)]
    if (story.seen_at or story.dated_at) < window.since:
        fate = "It came in before the time that this desk's digests cover."
    else:
        fate = f"Cut: its source brought more than a digest can rank, and it is not among the latest {window.quota:,}."
    return [[fate], *_fit_today(story, pool)]


def _fit_today(story: Story, pool: Pool) -> list[Line]:
    fit = fit_of(pool.taste, story)
    if fit is None or fit.percentile is None:
        return []
    return [[f"By today's taste it ranks above {fit.percentile:.0%} of recent stories; {fit.reason}."]]


def _place_of(story: Story, pool: Pool) -> int | None:
    for place, ranked in enumerate(pool.ranked, 1):
        if any(telling.id == story.id for telling in ranked.story.tellings):
            return place
    return None


def _in_snapshot(story: Story, pool: Pool) -> bool:
    return any(each.id == story.id for each in pool.snapshot.stories)


def _link(story: Story) -> list[Span]:
    """Of a pruned story's link only its key is left, and some stories never had a page."""
    page = story.link_key.partition(" ")[0]
    url = story.url or (f"https://{page}" if page and not story.id else "")
    return named_link(replace(story, url=url))
