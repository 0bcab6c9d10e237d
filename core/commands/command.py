"""A chat command is defined in one place: its name, its options, and each form with its rules and its body.

    MUTE = ChatCommand("newsdesk mute", "Hide a word or a site", Option("word", "The words or sites to hide"))

    @MUTE.form("", "Lists what is muted")
    async def list_mutes(call: Call) -> Message: ...

    @MUTE.form("<words>", "Hides headlines with those words", example="crypto", access=Access.EDITORS)
    async def mute(call: Call, words: str) -> Message: ...

The catalogue finds it in any module under `core.commands`. Help and Discord's options follow from it.
Only a new first word, such as `score`, also needs a line in `bot/slack/manifest.py`.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TypeVar

from core.commands.call import Call
from core.domain.chat import Message
from core.domain.command_spec import CommandSpec, Option, Suggestion

Body = Callable[..., Awaitable[Message]]
Condition = Callable[..., Awaitable[bool]]
Suggester = Callable[[Call], Awaitable[Sequence[Suggestion]]]
AnyBody = TypeVar("AnyBody", bound=Body)

_USAGE_PART = re.compile(r"<[^>]+>|\[[^]]+]|\S+")


class Access(IntEnum):
    """Who may do something, from the most members to the fewest."""

    ANYONE = 0
    EDITORS = 1
    ADMINS = 2
    NOBODY = 3


@dataclass(frozen=True)
class Form:
    """One way to write a command."""

    usage: str
    does: str
    example: str
    access: Access
    public_access: Access
    patterns: tuple[re.Pattern[str], ...]
    condition: Condition | None
    body: Body

    @property
    def fixed_letters(self) -> int:
        """Counts the letters that must be typed as they stand. The form with the most is tried first."""
        return sum(len(part) for part in _USAGE_PART.findall(self.usage) if part[0] not in "<[")

    def arguments(self, text: str) -> tuple[str, ...] | None:
        """Returns what fills each blank of the usage, or None if the text has another form."""
        for pattern in self.patterns:
            if match := pattern.fullmatch(f" {text}".rstrip()):
                return match.groups(default="")
        return None


class ChatCommand:
    """A command and its forms.

    `group` names the Discord command that a verb goes under in place of its own, which holds 25 at most.
    `mistaken_for` lists what other bots call it. The `default` verb runs when none is typed.
    """

    def __init__(
        self,
        name: str,
        summary: str,
        *options: Option,
        group: str = "",
        mistaken_for: Sequence[str] = (),
        default: bool = False,
    ) -> None:
        self.name = name
        self.summary = summary
        self.options = options
        self.group = group
        self.mistaken_for = mistaken_for
        self.default = default
        self.forms: list[Form] = []
        self.suggesters: dict[str, Suggester] = {}

    @property
    def verb(self) -> str:
        return self.name.removeprefix("newsdesk ").split()[0]

    @property
    def spec(self) -> CommandSpec:
        options = [replace(option, suggested=option.name in self.suggesters) for option in self.options]
        if all(form.arguments("") is None for form in self.forms):
            options[0] = replace(options[0], required=True)
        grouped_name = f"{self.group} {self.verb}" if self.group else self.name
        return CommandSpec(self.name, self.summary, self.forms[0].usage, tuple(options), grouped_name)

    def forms_opening_with(self, word: str) -> list[Form]:
        """Finds the forms, such as `set alerts`, whose first word a member may take for a command."""
        return [form for form in self.forms if form.usage.startswith(f"{word} ")]

    def forms_offering(self, word: str) -> list[Form]:
        """Finds the forms that have the word among a blank's choices, as `set layout <compact or full>` does."""
        choices = {form: re.findall(r"<([^>]+ or [^>]+)>", form.usage) for form in self.forms}
        return [form for form in self.forms if any(word in re.split(",? or |, ", each) for each in choices[form])]

    def form(
        self,
        usage: str,
        does: str,
        *,
        example: str = "",
        access: Access = Access.ANYONE,
        public_access: Access = Access.ANYONE,
        synonyms: Sequence[str | re.Pattern[str]] = (),
        when: Condition | None = None,
    ) -> Callable[[AnyBody], AnyBody]:
        """Adds a form, whose body is given the call and then the text of each blank in `usage`.

        A blank is `<required>`, `[optional]` or `one|of|these`; other words are typed as they stand, in any case.
        `synonyms` are other usages, or patterns, with the same blanks, which help leaves out.
        `public_access` says who may show the reply to the channel.
        `when` is given what the body is, and returns False to pass the text on to the other forms.
        """

        def add(body: AnyBody) -> AnyBody:
            patterns = tuple(_pattern(each) for each in (usage, *synonyms))
            self.forms.append(Form(usage, does, example, access, public_access, patterns, when, body))
            return body

        return add

    def suggests(self, option: str) -> Callable[[Suggester], Suggester]:
        """Adds the function that lists an option's values. They are narrowed to what the member has typed."""

        def add(suggester: Suggester) -> Suggester:
            self.suggesters[option] = suggester
            return suggester

        return add

    async def read(self, call: Call) -> tuple[Form, tuple[str, ...]] | None:
        """Finds the form that the call's text has, and that form's arguments."""
        for form in sorted(self.forms, key=lambda form: form.fixed_letters, reverse=True):
            arguments = form.arguments(call.text)
            if arguments is None:
                continue
            if form.condition is None or await form.condition(call, *arguments):
                return form, arguments
        return None


def _pattern(usage: str | re.Pattern[str]) -> re.Pattern[str]:
    """Compiles a usage into a pattern for the text with a space in front."""
    if isinstance(usage, re.Pattern):
        return usage
    pattern = ""
    for part in _USAGE_PART.findall(usage):
        if part.startswith("<"):
            pattern += " (.+?)"
        elif part.startswith("["):
            pattern += "(?: (.+?))?"
        elif "|" in part:
            pattern += f" ({part})"
        else:
            pattern += f" {re.escape(part)}"
    return re.compile(pattern, re.IGNORECASE)
