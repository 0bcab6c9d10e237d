"""What a chat platform needs to know about a command in order to offer it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """A field of a command, on a platform that has fields. Their values are joined into the text that others type."""

    name: str
    description: str  # Discord allows 100 characters.
    choices: tuple[str, ...] = ()
    template: str = "{text} {value}"  # Here `text` is what the options before this one have made.
    is_channel: bool = False  # The member picks a channel, which the text holds as `<#id>`.
    required: bool = False
    suggested: bool = False  # The product suggests values while a member types.


@dataclass(frozen=True)
class Suggestion:
    """A value that is offered for an option, under the label that a member sees."""

    label: str
    value: str


@dataclass(frozen=True)
class CommandSpec:
    """A command's name and fields, without its rules or its body."""

    name: str  # For example `score`, `generate title` or `newsdesk add`.
    summary: str  # Discord allows 100 characters.
    usage: str
    options: tuple[Option, ...]  # The first one can take the command's whole text.
    grouped_name: str  # This stands for `name` on a platform that limits a command's subcommands.
