"""`/newsdesk help` shows one screen for a start, and each command's forms on request."""

from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand, Form
from core.domain.chat import Bold, Code, Command, Line, Message, Span
from core.domain.command_spec import Option, Suggestion
from core.domain.english import quoted

HELP = ChatCommand(
    "newsdesk help", "How to start, and what each command does", Option("command", "A command to explain"), default=True
)

FIRST_STEPS = {
    "add tech": "follows a starter pack (tech, finance, ml), a site or a feed",
    "like central banks": "says what this channel cares about",
    "schedule 7:30 weekdays": "sets when the digest comes",
    "preview": "shows the next digest, to you alone",
    "now": "posts one; react with 👍 or 👎 and the ranking learns",
}
_RESTRICTIONS = {Access.ANYONE: "", Access.EDITORS: " (editors)", Access.ADMINS: " (admins)"}


@HELP.form("", "Shows the first steps, and names every command", synonyms=["me"])
async def overview(call: Call) -> Message:
    steps: list[Line] = [[Command(f"newsdesk {step}"), f" {does}"] for step, does in FIRST_STEPS.items()]
    commands = call.commands.values()
    verbs = [command for command in commands if command.name.startswith("newsdesk ")]
    open_verbs = [verb for verb in verbs if all(form.access is Access.ANYONE for form in verb.forms)]
    return Message(
        [
            [Bold("To start a desk in this channel")],
            *steps,
            [Command("newsdesk set"), " has alerts for big news, and a digest in one message"],
            [Bold("For everyone: "), *_named(open_verbs)],
            [Bold("For editors: "), *_named([verb for verb in verbs if verb not in open_verbs])],
            [Bold("Anywhere: "), *_named([each for each in commands if each not in verbs])],
            [Command("newsdesk help watch"), " explains one. Only you see my replies, unless you add --public."],
        ]
    )


@HELP.form("<command>", "Shows that command's forms, with examples", example="watch")
async def explain(call: Call, name: str) -> Message:
    words = [word.lstrip("/") for word in name.lower().split()]
    named = [command for word in words for command in call.commands.values() if word == command.verb]
    alike = [command for word in words for command in call.commands.values() if word in command.mistaken_for]
    if command := next(iter(named + alike), None):
        return Message([[Bold(command.summary)], *(_described(command, form) for form in command.forms)])
    forms = [
        (each, form)
        for word in words
        for each in call.commands.values()
        for form in each.forms_opening_with(word) or each.forms_offering(word)
    ]
    if not forms:
        raise CommandError(f"{quoted(name, 40)} is no command. ", Command("newsdesk help"), " names them all.")
    return Message([_described(command, form) for command, form in forms])


@HELP.suggests("command")
async def every_verb(call: Call) -> list[Suggestion]:
    return [Suggestion(f"{command.verb}: {command.summary}", command.verb) for command in call.commands.values()]


def _described(command: ChatCommand, form: Form) -> Line:
    line: list[Span] = [Command(f"{command.name} {form.usage}".strip()), f" {form.does}{_RESTRICTIONS[form.access]}."]
    if form.example:
        line += [" For example: ", Code(f"{command.name.removeprefix('newsdesk ')} {form.example}")]
    return line


def _named(commands: list[ChatCommand]) -> list[Span]:
    """Lists commands. One that some platform does not keep under `/newsdesk` is written in full."""
    spans: list[Span] = []
    for command in sorted(commands, key=lambda command: command.group):
        is_plain_verb = command.name.startswith("newsdesk ") and not command.group
        spans += [", ", command.verb if is_plain_verb else Command(command.name)]
    return spans[1:]
