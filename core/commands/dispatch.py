"""Takes a request to its handler, past the limits and the permission check, and turns every fault into a reply."""

import logging
import re
import traceback
from collections.abc import Awaitable, Callable
from difflib import get_close_matches

from sqlalchemy.exc import OperationalError

from core.commands import help, models, preferences, privacy, schedule, sources, stats, steering, watch, why
from core.commands.call import Call, CommandError
from core.commands.specs import COMMANDS
from core.commands.throttle import Throttle
from core.domain.chat import ChatError, Command, CommandSpec, Member, Message, Reply, Request, say
from core.domain.desk import Desk
from core.jobs.courier import Courier
from core.jobs.services import Services
from core.store import desks
from models.errors import UserError

log = logging.getLogger(__name__)

LONGEST_TEXT = 2000
COMMANDS_A_MINUTE = 30
PUBLIC_REPLIES_A_MINUTE = 3

HANDLERS: dict[str, Callable[[Call], Awaitable[Message]]] = {
    "score": models.score,
    "sentiment": models.sentiment,
    "generate title": models.generate_title,
    "newsdesk add": sources.add,
    "newsdesk remove": sources.remove,
    "newsdesk sources": sources.show,
    "newsdesk schedule": schedule.schedule,
    "newsdesk pause": schedule.pause,
    "newsdesk resume": schedule.resume,
    "newsdesk now": schedule.post_now,
    "newsdesk preview": schedule.preview,
    "newsdesk like": steering.like,
    "newsdesk unlike": steering.unlike,
    "newsdesk mute": steering.mute,
    "newsdesk unmute": steering.unmute,
    "newsdesk share": steering.share,
    "newsdesk watch": watch.watch,
    "newsdesk unwatch": watch.unwatch,
    "newsdesk why": why.why,
    "newsdesk stats": stats.stats,
    "newsdesk set": preferences.change,
    "newsdesk export": privacy.export,
    "newsdesk forget": privacy.forget,
    "newsdesk help": help.show,
}

_SPECS = {spec.name: spec for spec in COMMANDS}
_BARE = {"newsdesk": "help", "generate": "title"}
_LISTING = ("newsdesk like", "newsdesk mute", "newsdesk watch")
# What other feed bots call these.
_OTHER_VERBS = {
    **dict.fromkeys(("list", "ls", "feeds", "status"), "sources"),
    **dict.fromkeys(("subscribe", "follow"), "add"),
    **dict.fromkeys(("unsubscribe", "unfollow", "delete", "rm"), "remove"),
    **dict.fromkeys(("settings", "config"), "set"),
    **dict.fromkeys(("digest", "post"), "now"),
    "stop": "pause",
    "start": "resume",
}
_PUBLIC = re.compile(
    r"^(?:--|—|–)public(?: |$)| (?:--|—|–)public(?= |$)", re.IGNORECASE
)  # Phones turn two hyphens into a dash.
_CONTROLS = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


class Dispatcher:
    def __init__(self, services: Services, courier: Courier) -> None:
        self._services = services
        self._courier = courier
        self._commands = Throttle(COMMANDS_A_MINUTE, "commands")
        self._public_replies = Throttle(PUBLIC_REPLIES_A_MINUTE, "public replies")

    async def handle(self, request: Request) -> Reply:
        """A refusal is always private."""
        try:
            return await self._run(request)
        except CommandError as error:
            return Reply(say(*error.spans))
        except (UserError, ChatError) as error:
            return Reply(say(str(error)))
        except OperationalError as error:
            log.error("The database failed: %s", error.orig)
            return Reply(say("I cannot use my database just now. Ask whoever runs Newsdesk to check its disk and log."))
        except Exception as error:
            # Without the error's own message, which might quote the member's text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A command failed with %s:\n%s", type(error).__name__, frames)
            return Reply(say("That failed because of a fault in Newsdesk. Whoever runs it will find more in its log."))

    async def _run(self, request: Request) -> Reply:
        services, now = self._services, self._services.now()
        if len(request.text) > LONGEST_TEXT:
            raise UserError(
                f"That has {len(request.text):,} characters, and I read {LONGEST_TEXT:,} at most. Shorten it."
            )
        text, asked = _PUBLIC.subn("", " ".join(_CONTROLS.sub(" ", request.text).split()))
        public = request.public or bool(asked)
        if request.place.platform != "console":  # whose only member is the operator
            for throttle in (self._commands, self._public_replies)[: 1 + public]:
                throttle.admit(services.voter(request.place, request.member), now)
        spec, text = _find(request.command, text)
        if spec.name in _LISTING and text.lower() == "list":
            text = ""
        desk = await services.db.read(desks.find, request.place)
        member = await self._editor(request, desk) if _needs_editor(spec, text, public) else None
        if spec.required and not text:
            raise CommandError("Something is missing. Write ", Command(f"{spec.name} {spec.usage}"), ".")
        if text and not spec.argument and spec.name != "newsdesk help":
            raise CommandError("Nothing may follow that command. Write just ", Command(spec.name), ".")
        message = await HANDLERS[spec.name](Call(services, self._courier, request, text, desk, member, now))
        return Reply(message, public)

    async def _editor(self, request: Request, desk: Desk | None) -> Member:
        member = await self._services.chats[request.place.platform].member(request)
        if request.member in self._services.editors:
            return Member(is_admin=True, time_zone=member.time_zone)
        if member.is_admin or (desk and request.member in desk.preferences.editors):
            return member
        if desk is None:
            raise UserError(
                "Only an admin can start a desk, or someone whom the operator lists in NEWSDESK_EDITORS. "
                f"Your id for that list is {request.member}."
            )
        raise CommandError(
            "Only this desk's editors can do that. An admin can name you with ",
            Command("newsdesk set editors add @you"),
            ".",
        )


def _find(command: str, text: str) -> tuple[CommandSpec, str]:
    if command in _BARE:
        verb, _, text = text.partition(" ")
        command = f"{command} {verb.lower() or _BARE[command]}"
    if command in _SPECS:
        return _SPECS[command], text
    by_verb = {word: name for name in _SPECS for word in name.split() if word != "newsdesk"}
    verb = "title" if command.startswith("generate") else command.split()[-1][:30]
    if close := get_close_matches(_OTHER_VERBS.get(verb, verb), by_verb, n=1, cutoff=0.75):
        raise CommandError("I don't know that command. Did you mean ", Command(by_verb[close[0]]), "?")
    raise CommandError("I don't know that command. ", Command("newsdesk help"), " lists them all.")


def _needs_editor(spec: CommandSpec, text: str, public: bool) -> bool:
    """Anyone may use the forms of an editor's command that only show something. A public preview is a digest."""
    if spec.name == "newsdesk preview":
        return public
    if spec.name == "newsdesk watch" and watch.company_to_list(text):
        return False
    return spec.for_editors and (bool(text) or spec.required or not spec.argument)
