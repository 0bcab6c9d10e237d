"""Offers the product's commands as Discord's application commands, and sends their replies."""

import asyncio
import io
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import Parameter, Signature
from typing import Any, TypeVar

import discord
from discord import app_commands

from bot.connection import Lifetime
from bot.discord import failures, text
from bot.markup import shorten, size
from core.domain.chat import (
    Attachment,
    Command,
    Content,
    Header,
    Listener,
    Place,
    Reply,
    Request,
    Span,
    StoryCard,
)
from core.domain.command_spec import CommandSpec, Option

log = logging.getLogger(__name__)

AnyContent = TypeVar("AnyContent", bound=Content)

MOST_MESSAGES = 5
MOST_CHOICES = 25
LONGEST_CHOICE = 100


def uploads(files: Sequence[Attachment]) -> list[discord.File]:
    return [discord.File(io.BytesIO(file.content), file.name) for file in files]


class _ChannelMention(app_commands.Transformer[discord.Client]):
    """Offers Discord's channel picker, and gives the choice as a mention."""

    @property
    def type(self) -> discord.AppCommandOptionType:
        return discord.AppCommandOptionType.channel

    @property
    def channel_types(self) -> list[discord.ChannelType]:
        kinds = discord.ChannelType
        return [kinds.text, kinds.news, kinds.public_thread, kinds.private_thread, kinds.news_thread]

    async def transform(self, interaction: discord.Interaction, value: app_commands.AppCommandChannel, /) -> str:
        return value.mention


class Commands:
    """Registers the product's commands with Discord, and answers them."""

    def __init__(self, listener: Listener, lifetime: Lifetime) -> None:
        self._listener = listener
        self._lifetime = lifetime
        # Discord sends the caller's permissions with each command, and that is the only time they are asked for.
        self._managers: set[tuple[str, str]] = set()

    def is_manager(self, request: Request) -> bool:
        return (request.place.workspace, request.member) in self._managers

    def register(self, tree: app_commands.CommandTree[Any]) -> None:
        for spec in self._listener.commands:
            *path, name = spec.grouped_name.split()
            parent: Any = tree
            for word in path:
                if not parent.get_command(word):
                    parent.add_command(app_commands.Group(name=word, description=f"Newsdesk's /{word} commands"))
                parent = parent.get_command(word)
            parent.add_command(self._command(name, spec))

    def _command(self, name: str, spec: CommandSpec) -> app_commands.Command[Any, ..., None]:
        async def run(interaction: discord.Interaction, public: bool = False, **values: object) -> None:
            await self._run(interaction, spec, _joined(spec.options, values), public)

        run.__signature__ = _signature(spec.options)  # type: ignore[attr-defined]
        descriptions = {option.name: option.description for option in spec.options}
        callback: Any = app_commands.describe(**descriptions, public="Show the reply to everyone in the channel")(run)
        command: app_commands.Command[Any, ..., None]
        command = app_commands.Command(name=name, description=spec.summary, callback=callback)
        for option in spec.options:
            if option.choices:
                choices = [app_commands.Choice(name=choice, value=choice) for choice in option.choices]
                app_commands.choices(**{option.name: choices})(command)
            if option.suggested:
                command.autocomplete(option.name)(self._suggester(spec, option))
        return command

    def _suggester(self, spec: CommandSpec, option: Option) -> Any:
        async def suggest(interaction: discord.Interaction, typed: str) -> list[app_commands.Choice[str]]:
            earlier = spec.options[: spec.options.index(option)]
            request = _request(interaction, spec, _joined(earlier, dict(iter(interaction.namespace))))
            suggestions = await self._listener.suggest(request, option.name, typed)
            choices = [
                app_commands.Choice(name=shorten(each.label, str, LONGEST_CHOICE), value=each.value)
                for each in suggestions
                if size(each.value) <= LONGEST_CHOICE
            ]
            return choices[:MOST_CHOICES]

        return suggest

    async def _run(self, interaction: discord.Interaction, spec: CommandSpec, typed: str, public: bool) -> None:
        self._lifetime.adopt(asyncio.current_task())
        public = public or typed.split()[-1:] == ["--public"]
        request = _request(interaction, spec, typed, public)
        place = request.place
        try:
            await interaction.response.defer(ephemeral=not public, thinking=True)
            held = interaction.permissions
            if interaction.guild_id and (held.manage_guild or held.administrator):
                self._managers.add((place.workspace, request.member))
            else:
                self._managers.discard((place.workspace, request.member))
            reply = await self._listener.handle(request)
            await _answer(
                interaction, replace(reply, message=regrouped(reply.message, self._listener.commands)), public
            )
        except failures.ERRORS as error:
            log.warning("A reply to a Discord command was lost. %s", failures.failure(error))


def _signature(options: Sequence[Option]) -> Signature:
    """Builds the callback's signature, from which discord.py reads a command's options."""
    parameters = [Parameter("interaction", Parameter.POSITIONAL_OR_KEYWORD, annotation=discord.Interaction)]
    for option in options:
        default = Parameter.empty if option.required else None
        kind = app_commands.Transform[str, _ChannelMention] if option.is_channel else str
        parameters.append(Parameter(option.name, Parameter.KEYWORD_ONLY, annotation=kind, default=default))
    parameters.append(Parameter("public", Parameter.KEYWORD_ONLY, annotation=bool, default=False))
    return Signature(parameters)


def _joined(options: Sequence[Option], values: Mapping[str, object]) -> str:
    """Writes the options' values as the text that a member would type on another platform."""
    typed = ""
    for option in options:
        if value := values.get(option.name):
            typed = option.template.format(text=typed, value=value).strip()
    return typed


def _request(interaction: discord.Interaction, spec: CommandSpec, typed: str, public: bool = False) -> Request:
    place = Place("discord", str(interaction.guild_id or ""), str(interaction.channel_id))
    return Request(place, str(interaction.user.id), spec.name, text.as_typed(typed), public)


def regrouped(content: AnyContent, specs: Sequence[CommandSpec]) -> AnyContent:
    """Spells each command that a message mentions by the name that it has on Discord."""

    def spelled(span: Span) -> Span:
        for spec in specs:
            if isinstance(span, Command) and f"{span.text} ".startswith(f"{spec.name} "):
                return Command(spec.grouped_name + span.text.removeprefix(spec.name))
        return span

    field = "details" if isinstance(content, StoryCard) else "lines"
    changes: dict[str, Any] = {field: [[spelled(span) for span in line] for line in getattr(content, field)]}
    if isinstance(content, Header):
        changes["stories"] = [regrouped(story, specs) for story in content.stories]
    return replace(content, **changes)


async def _answer(interaction: discord.Interaction, reply: Reply, deferred_publicly: bool) -> None:
    lines, files = list(reply.message.lines), []
    for file in reply.message.files:
        if len(file.content) <= interaction.filesize_limit:
            files.append(file)
        else:
            lines.insert(
                0, [f"{file.name} is over this server's upload limit of {interaction.filesize_limit >> 20} MB."]
            )
    first, *rest = text.messages(lines, MOST_MESSAGES)
    if reply.public == deferred_publicly:
        await interaction.edit_original_response(content=first, attachments=uploads(files))
    else:
        # Who sees the placeholder was fixed by the deferral, and a first follow-up would only fill it.
        await interaction.edit_original_response(content="One moment…")
        await interaction.followup.send(first, files=uploads(files), ephemeral=not reply.public)
        await interaction.delete_original_response()
    for page in rest:
        await interaction.followup.send(page, ephemeral=not reply.public)
