"""Tells the operator's own servers from those of strangers, since anyone can add a public Discord app to theirs."""

import time
from collections.abc import Collection

import discord

from core.domain.chat import Standing

EVERY_SERVER = "all"
TRUST_SECONDS = 600
DISTRUST_SECONDS = 30  # This is short, so that an owner who has just joined a server need not wait.


class Servers:
    def __init__(self, named: Collection[str]) -> None:
        self._named = named
        self._answers: dict[str, tuple[bool, float]] = {}  # whether an owner is in a server, and until when
        self._owners: tuple[list[int], float] = ([], 0.0)

    async def standing(self, client: discord.Client, server: str) -> Standing:
        if not server:  # A direct message has no desk, and anyone may send one.
            return Standing.GUEST
        if server in self._named or await self._has_an_owner(client, server):
            return Standing.TRUSTED
        return Standing.GUEST if EVERY_SERVER in self._named else Standing.STRANGER

    async def _has_an_owner(self, client: discord.Client, server: str) -> bool:
        found, good_until = self._answers.get(server, (False, 0.0))
        if time.monotonic() >= good_until:
            found = await _any_is_member(client, server, await self._owners_now(client))
            self._answers[server] = (found, time.monotonic() + (TRUST_SECONDS if found else DISTRUST_SECONDS))
        return found

    async def _owners_now(self, client: discord.Client) -> list[int]:
        """All servers' commands would otherwise queue for this one route."""
        if time.monotonic() >= self._owners[1]:
            self._owners = (_owners(await client.application_info()), time.monotonic() + DISTRUST_SECONDS)
        return self._owners[0]


def _owners(application: discord.AppInfo) -> list[int]:
    if application.team is None:
        return [application.owner.id]
    accepted = discord.TeamMembershipState.accepted
    return [member.id for member in application.team.members if member.membership_state is accepted]


async def _any_is_member(client: discord.Client, server: str, users: list[int]) -> bool:
    for user in users:
        try:
            await client.http.get_member(server, user)  # Asking about one member needs no privileged intent.
        except (discord.NotFound, discord.Forbidden):
            continue
        return True
    return False
