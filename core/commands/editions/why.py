"""`/newsdesk why`: whether a story was seen, shown, merged, muted or outranked."""

from core.commands.arguments import link_in
from core.commands.call import Call, CommandError
from core.commands.command import ChatCommand
from core.digest.pool import Pool
from core.domain.chat import Command, Line, Link, Message, say
from core.domain.command_spec import Option
from core.domain.desk import Desk
from core.domain.english import counted, listed, quoted
from core.domain.links import link_key
from core.domain.mutes import Mutes
from core.domain.schedule import day_name
from core.domain.story import Story
from core.events.grouping import same_story
from core.store import digests, message_json, sources, steering, stories
from core.store.database import AnyRow
from core.store.retention import KEEP_STORIES

WHY = ChatCommand("newsdesk why", "Why a story was shown or missed", Option("link", "The story's link"))


@WHY.form("<link>", "Says whether it was seen, shown, merged, muted or outranked", example="https://example.com/story")
async def why(call: Call, text: str) -> Message:
    link = link_in(text)
    if link is None:
        raise CommandError("Give the story's link: ", Command("newsdesk why https://example.com/story"), ".")
    return await call.services.study(_explain, call, call.desk, link_key(link))


def _explain(call: Call, desk: Desk, key: str) -> Message:
    db, archive = call.services.db, call.archive
    sighted = db.read_now(stories.with_link, desk.id, key)[:1]
    if not sighted:
        earlier = db.read_now(digests.shown_before, desk.id, call.now, [key])
        if row := next((row for row in earlier if row.link_key == key), None):
            return Message([[quoted(row.headline)], *_shown(desk, row, key)])
        return _never_seen(call, desk)

    [story] = archive.stories(sighted)
    seen_at = sighted[0].seen_at
    brought = listed(list(dict.fromkeys(share.source for share in story.shares)))
    seen: Line = [Link(story.headline, story.url), f" came from {brought} on {day_name(desk.schedule.local(seen_at))}."]
    repeats = [row for row, shown in archive.shown(desk, [story], call.now) if same_story(story, shown)]
    if repeats:
        return Message([seen, *_shown(desk, max(repeats, key=lambda row: row.link_key == key), key)])
    if mute := Mutes(db.read_now(steering.mutes_of, desk.id)).hiding(story):
        return Message(
            [seen, [f"Muted: this desk hides {quoted(mute)}. ", Command(f"newsdesk unmute {mute}"), " undoes that."]]
        )

    lines = [seen]
    if digest := db.read_now(digests.first_after, desk.id, seen_at):
        pool_size = counted(digest.considered, "story", "stories")
        fate = f"Outranked: it was not picked from the {pool_size} of {day_name(digest.local_date)}."
        if mute := Mutes(digest.mutes).hiding(story):
            fate = f"Muted: on {day_name(digest.local_date)} this desk was hiding {quoted(mute)}."
        lines.append([fate])
    lines += _standing(desk, archive.pool(desk, call.now), story, waiting=digest is None)
    return Message([*lines, ["To see more like it: ", Command("newsdesk like <link>"), "."]])


def _shown(desk: Desk, row: AnyRow, key: str) -> list[Line]:
    when = day_name(desk.schedule.local(row.shown_at))
    verb = "Shown" if row.state in (None, "sent", "reacting") else "Picked, but not confirmed as posted,"
    if not row.content or "headline" not in row.content:
        return [[f"{verb} on {when}."]]
    card = row.content
    message = message_json.from_json({"lines": card["lines"]})
    assert isinstance(message, Message)
    if link_key(card["url"]) == key:
        return [[f"{verb} on {when} as no. {card['position']}:"], *message.lines]
    return [["Merged: it is the same news as ", Link(card["headline"], card["url"]), f". {verb} on {when}."]]


def _standing(desk: Desk, pool: Pool, story: Story, waiting: bool) -> list[Line]:
    from core.ranking.reasons import fit_of, reasons

    for place, ranked in enumerate(pool.ranked if waiting else [], 1):
        lead = ranked.story
        if story.id in {telling.id for telling in (lead, *lead.merged)}:
            [reason] = reasons(pool.taste, [ranked])
            standing = (
                f"Waiting: it ranks {place} of {len(pool.ranked)} for a digest of {desk.preferences.size}; {reason}."
            )
            merged: Line = ["Merged: it is the same news as ", Link(lead.headline, lead.url), "."]
            return [[standing]] if lead.link_key == story.link_key else [merged, [standing]]
    lines: list[Line] = [["It came in before the time that this desk's digests cover."]] if waiting else []
    if (fit := fit_of(pool.taste, story)) and fit.percentile is not None:
        lines.append([f"By today's taste it ranks above {fit.percentile:.0%} of recent stories; {fit.reason}."])
    return lines


def _never_seen(call: Call, desk: Desk) -> Message:
    failing = [each.source.label for each in call.services.db.read_now(sources.followed, desk.id) if each.failures]
    return say(
        f"Not seen: none of this desk's sources brought that link as news in the last {KEEP_STORIES.days} days. ",
        f"Failing just now: {listed(failing)}. " if failing else "",
        Command("newsdesk share <link>"),
        " puts it into the pool.",
    )
