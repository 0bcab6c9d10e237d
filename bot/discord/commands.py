"""Application commands, built from the product's specs."""

import asyncio
import io
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import discord
from discord import app_commands

from bot.connection import Lifetime
from bot.discord import failures, text
from core.domain.chat import Attachment, CommandSpec, Listener, Place, Reply, Request

log = logging.getLogger(__name__)

Run = Callable[[discord.Interaction, CommandSpec, str, bool], Awaitable[None]]

MOST_MESSAGES = 5
DESCRIPTION_LIMIT = 100


def uploads(files: Sequence[Attachment]) -> list[discord.File]:
    return [discord.File(io.BytesIO(file.content), file.name) for file in files]


class Commands:
    def __init__(self, listener: Listener, lifetime: Lifetime) -> None:
        self._listener = listener
        self._lifetime = lifetime
        # Discord sends the caller's permissions with each command, and that is the only time they are asked for.
        self._managers: set[tuple[str, str]] = set()

    def is_manager(self, request: Request) -> bool:
        return (request.place.workspace, request.member) in self._managers

    def register(self, tree: app_commands.CommandTree[Any]) -> None:
        for spec in self._listener.commands:
            *path, name = spec.name.split()
            parent: Any = tree
            for word in path:
                if not parent.get_command(word):
                    parent.add_command(app_commands.Group(name=word, description=f"The {word} commands"))
                parent = parent.get_command(word)
            parent.add_command(
                app_commands.Command(name=name, description=spec.summary, callback=_callback(spec, self._run))
            )

    async def _run(self, interaction: discord.Interaction, spec: CommandSpec, typed: str, public: bool) -> None:
        self._lifetime.adopt(asyncio.current_task())
        public = public or typed.split()[-1:] == ["--public"]
        place = Place("discord", str(interaction.guild_id or ""), str(interaction.channel_id))
        request = Request(place, str(interaction.user.id), spec.name, text.as_typed(typed), public)
        try:
            await interaction.response.defer(ephemeral=not public, thinking=True)
            held = interaction.permissions
            if interaction.guild_id and (held.manage_guild or held.administrator):
                self._managers.add((place.workspace, request.member))
            else:
                self._managers.discard((place.workspace, request.member))
            await _answer(interaction, await self._listener.handle(request), public)
        except failures.ERRORS as error:
            log.warning("A reply to a Discord command was lost. %s", failures.failure(error))


def _callback(spec: CommandSpec, run: Run) -> Any:
    """discord.py reads a command's options from its callback's signature."""

    async def bare(interaction: discord.Interaction, public: bool = False) -> None:
        await run(interaction, spec, "", public)

    async def optional(interaction: discord.Interaction, typed: str = "", public: bool = False) -> None:
        await run(interaction, spec, typed, public)

    async def required(interaction: discord.Interaction, typed: str, public: bool = False) -> None:
        await run(interaction, spec, typed, public)

    descriptions = {"public": "Show the reply to everyone in the channel"}
    callback: Any = bare
    if spec.argument:
        descriptions["typed"] = (spec.usage or spec.argument)[:DESCRIPTION_LIMIT]
        callback = app_commands.rename(typed=spec.argument)(required if spec.required else optional)
    return app_commands.describe(**descriptions)(callback)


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
