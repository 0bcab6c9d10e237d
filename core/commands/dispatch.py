"""Takes a request to its command, past the limits and the permission check, and turns every fault into a reply."""

import logging
import re
import traceback
from dataclasses import replace
from difflib import get_close_matches

from sqlalchemy.exc import OperationalError

from core.commands.call import Call, CommandError
from core.commands.catalogue import COMMANDS
from core.commands.command import Access, ChatCommand
from core.commands.throttle import Throttle
from core.domain.chat import ChatError, Command, Member, Reply, Request, Span, Standing, say
from core.domain.command_spec import Suggestion
from core.jobs.access import admit_workspace, services_for
from core.jobs.courier import Courier
from core.jobs.services import Services
from core.store.desk import desks
from models.errors import UserError

log = logging.getLogger(__name__)

LONGEST_TEXT = 2000
COMMANDS_A_MINUTE = 30
PUBLIC_REPLIES_A_MINUTE = 3
MOST_FORMS_LISTED = 5

# Phones turn two hyphens into a dash.
_PUBLIC = re.compile(r"^(?:--|—|–)public(?: |$)| (?:--|—|–)public(?= |$)", re.IGNORECASE)
_CONTROLS = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_NAMED_CHANNEL = re.compile(r"<#\w+\|([^>]+)>")


class Dispatcher:
    """Answers members' commands."""

    def __init__(self, services: Services, courier: Courier) -> None:
        self._services = services
        self._courier = courier
        self._commands = Throttle(COMMANDS_A_MINUTE, "commands")
        self._public_replies = Throttle(PUBLIC_REPLIES_A_MINUTE, "public replies")

    async def handle(self, request: Request) -> Reply:
        """Runs a command. A refusal is always private."""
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
            # The error's own message is left out, since it might quote the member's text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            log.error("A command failed with %s:\n%s", type(error).__name__, frames)
            return Reply(say("That failed because of a fault in Newsdesk. Whoever runs it will find more in its log."))

    async def suggest(self, request: Request, option: str, typed: str) -> list[Suggestion]:
        """Lists an option's values that contain what has been typed. The request holds the options before it."""
        try:
            suggestions = await COMMANDS[request.command].suggesters[option](
                await self._call(request, _tidied(request.text))
            )
        except (UserError, OperationalError):
            return []
        return [each for each in suggestions if typed.strip().casefold() in each.label.casefold()]

    async def _run(self, request: Request) -> Reply:
        if len(request.text) > LONGEST_TEXT:
            raise UserError(
                f"That has {len(request.text):,} characters, and I read {LONGEST_TEXT:,} at most. Shorten it."
            )
        text, asked = _PUBLIC.subn("", _tidied(request.text))
        public = request.public or bool(asked)
        standing = await admit_workspace(self._services, request.place)
        if standing is not Standing.OPERATOR:
            self._admit(request, public)

        command, text = _find(request.command, text)
        call = await self._call(request, text, standing)
        reading = await command.read(call)
        if reading is None:
            raise CommandError(*_usage(command, text))
        form, arguments = reading

        public = public and form.public_access is not Access.NOBODY
        access = max(form.access, form.public_access) if public else form.access
        if access is not Access.ANYONE:
            act = "do that" if form.access is access else "show that to the channel"
            call = replace(call, member=await _permitted(call, access, act))
        return Reply(await form.body(call, *arguments), public)

    def _admit(self, request: Request, public: bool) -> None:
        voter, now = self._services.voter(request.place, request.member), self._services.now()
        self._commands.admit(voter, now)
        if public:
            self._public_replies.admit(voter, now)

    async def _call(self, request: Request, text: str, standing: Standing = Standing.GUEST) -> Call:
        desk = await self._services.db.read(desks.find, request.place)
        services = services_for(self._services, standing)
        return Call(services, self._courier, COMMANDS, request, text, desk, self._services.now())


async def _permitted(call: Call, access: Access, act: str) -> Member:
    """Looks the caller up, and refuses one who lacks that access."""
    caller, desk = call.request.member, call.existing_desk
    member = await call.chat.member(call.request)
    if member.is_admin or caller in call.services.editors:
        return replace(member, is_admin=True)
    if desk is None:
        raise UserError(
            "Only an admin can start a desk, or someone whom the operator lists in NEWSDESK_EDITORS. "
            f"Your id for that list is {caller}."
        )
    if access is Access.ADMINS:
        raise UserError(f"Only an admin can {act}.")
    if caller not in desk.preferences.editors:
        raise CommandError(
            f"Only this desk's editors can {act}. An admin can name you with ",
            Command("newsdesk set editors add @you"),
            ".",
        )
    return member


def _tidied(text: str) -> str:
    """Puts the text on one line, with channels by name where the platform gave it."""
    return " ".join(_CONTROLS.sub(" ", _NAMED_CHANNEL.sub(r"#\1", text)).split())


def _find(name: str, text: str) -> tuple[ChatCommand, str]:
    """Returns the command and what follows its name. Without subcommands, the verb is the text's first word."""
    if name in COMMANDS:
        return COMMANDS[name], text
    verb, _, text = text.partition(" ")
    verb = verb.lower()
    siblings = [command for command in COMMANDS.values() if command.name.startswith(f"{name} ")]
    for command in siblings:
        if command.name == f"{name} {verb}" or (command.default and not verb):
            return command, text

    if meant := [(command, form) for command in siblings for form in command.forms_opening_with(verb)]:
        command, form = meant[0]
        raise CommandError("I don't know that command. Did you mean ", Command(f"{command.name} {form.usage}"), "?")
    meanings = {word: command for command in COMMANDS.values() for word in command.mistaken_for}
    meanings |= {command.verb: command for command in COMMANDS.values()}
    close = [meanings[word] for word in get_close_matches(verb[:30], meanings, n=1, cutoff=0.75)]
    likely = siblings if len(siblings) == 1 else close
    if likely:
        raise CommandError("I don't know that command. Did you mean ", Command(likely[0].name), "?")
    raise CommandError("I don't know that command. ", Command("newsdesk help"), " lists them all.")


def _usage(command: ChatCommand, text: str) -> list[Span]:
    """Lists the command's forms, or just what the first word suggests: `set compact`, `set timezone`."""
    word = text.lower().partition(" ")[0]
    spans: list[Span] = ["I could not read that. Write " if text else "Something is missing. Write "]
    forms = command.forms
    if len(forms) > MOST_FORMS_LISTED:
        if meant := [each for each in COMMANDS.values() if word in (each.verb, *each.mistaken_for)]:
            return ["I could not read that. See ", Command(f"newsdesk help {meant[0].verb}"), "."]
        forms = command.forms_offering(word) or forms
    for form in forms[:MOST_FORMS_LISTED]:
        spans += [Command(f"{command.name} {form.usage}".strip()), " or "]
    spans[-1] = "."
    if len(forms) > MOST_FORMS_LISTED:
        spans += [" There are more. See ", Command(f"newsdesk help {command.verb}"), "."]
    return spans
