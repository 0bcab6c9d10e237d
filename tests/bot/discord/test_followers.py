from dataclasses import replace

import discord

from core.commands.catalogue import SPECS
from core.domain.chat import Command, say


async def test_who_can_see_a_channel(env, chat, server):
    hidden = server.guild.create_text_channel(
        "hidden", overwrites={server.member.user: discord.PermissionOverwrite(view_channel=False)}
    )
    await env.settle()
    place = replace(server.place, channel=str(hidden.id))
    assert await chat.can_see(server.place, str(server.member.id))
    assert await chat.can_see(place, str(server.manager.id))
    assert not await chat.can_see(place, str(server.member.id))
    assert not await chat.can_see(server.place, str(env.create_user("stranger").id))


async def test_a_direct_message_spells_a_command_as_discord_has_it(chat, server, listener):
    listener.commands = SPECS
    await chat.tell(server.place, str(server.member.id), say(Command("newsdesk unfollow all")))
    assert server.member.user.dm_channel.last_message.content == "`/news unfollow all`"
