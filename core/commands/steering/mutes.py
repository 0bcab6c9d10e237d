"""`mute` and `unmute` hide words and sites."""

from datetime import timedelta

from core.commands.arguments import phrase
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.domain.chat import Command, Message, say
from core.domain.command_spec import Option
from core.domain.english import counted, listed, quoted
from core.domain.mutes import Mutes, mute_key
from core.store import outbox, steering, stories

MOST_MUTES = 300


MUTE = ChatCommand(
    "newsdesk mute",
    "Hide words or sites, or list what is hidden",
    Option("word", "Words, phrases or sites, with commas between"),
)
UNMUTE = ChatCommand("newsdesk unmute", "Show a word or site again", Option("word", "What to show again"))


@MUTE.form("", "Lists what is muted", synonyms=["list"])
async def list_mutes(call: Call) -> Message:
    known = await call.services.db.read(steering.mutes_of, call.desk.id)
    return say(f"Muted here: {listed([quoted(key) for key in known], MOST_MUTES) or 'nothing'}.")


@MUTE.form("<words or sites>", "Hides those headlines or sites", example="crypto, example.com", access=Access.EDITORS)
async def mute(call: Call, text: str) -> Message:
    db, desk = call.services.db, call.desk
    known = await db.read(steering.mutes_of, desk.id)
    keys = _mute_keys(text)
    if len({*known, *keys}) > MOST_MUTES:
        raise CommandError(f"A desk has {MOST_MUTES} mutes at most. Drop one with ", Command("newsdesk unmute"), ".")
    for key in keys:
        await db.write(steering.mute, desk.id, key)
    mutes = Mutes(keys)
    await db.write(outbox.withdraw, desk.id, lambda story: bool(mutes.hiding(story)))
    recent = await db.read(stories.texts_since, desk.id, call.now - timedelta(weeks=1))
    count = await call.services.compute(lambda: sum(bool(mutes.hiding(row)) for row in recent))
    hidden = counted(count, "story", "stories")
    return say(f"Muted {listed([quoted(key) for key in keys], 20)}. That would have hidden {hidden} in the last week.")


@UNMUTE.form("<words or sites>", "Shows them again", example="crypto", access=Access.EDITORS)
async def unmute(call: Call, text: str) -> Message:
    dropped = [key for key in _mute_keys(text) if await call.services.db.write(steering.unmute, call.desk.id, key)]
    if not dropped:
        raise CommandError("That is not muted here. ", Command("newsdesk mute"), " lists what is.")
    return say(f"No longer muted: {listed([quoted(key) for key in dropped], 20)}.")


def _mute_keys(text: str) -> list[str]:
    return [mute_key(phrase(part)) for part in text.split(",") if part.strip()] or [phrase("")]
