"""Decides which workspaces are served, and which may reach the private hosts that the operator has allowed."""

import logging
from contextlib import suppress

from core.domain.chat import Bold, ChannelName, ChatError, Place, Standing, say
from core.domain.desk import Desk
from core.jobs.services import Services
from core.sources.fetch import poll
from core.sources.http.guard import PrivateAddressError
from core.sources.types import FetchError, Poll, Source
from core.store.desk import desks
from core.store.news import sources
from core.store.news.sources import DuePoll
from models.errors import UserError

log = logging.getLogger(__name__)

NOT_SERVED = (
    "This Newsdesk is someone's own installation, and serves only the servers that its owner belongs to or has named. "
    "Its owner can name this one by adding {workspace} to NEWSDESK_SERVERS."
)


async def admit_workspace(services: Services, place: Place) -> Standing:
    """Returns the standing of a command's workspace, and refuses a stranger that has no desk."""
    standing = await services.chats[place.platform].standing(place)
    if standing is Standing.STRANGER and not await services.db.read(desks.any_in_workspace, place):
        raise UserError(NOT_SERVED.format(workspace=place.workspace))
    return standing


def services_for(services: Services, standing: Standing) -> Services:
    """Returns the services that a command may use. Only a trusted workspace's reach the allowed hosts."""
    return services if standing.is_trusted else services.without_allowed_hosts()


async def poll_for_followers(services: Services, due: DuePoll) -> Poll:
    """Polls a source. One at an allowed host is read only for trusted workspaces."""
    try:
        return await poll(services.public_web, due.source, due.cursor)
    except PrivateAddressError:
        trusted, others = await _followers_by_trust(services, due.id)
        if not trusted:
            raise
    result = await poll(services.web, due.source, due.cursor)
    # A source's stories go to all of its followers, so the others must leave before they are stored.
    for desk in others:
        await _withdraw_source(services, desk, due.id, due.source)
    return result


async def _followers_by_trust(services: Services, source_id: int) -> tuple[list[Desk], list[Desk]]:
    """Returns the desks that follow a source: those of trusted workspaces, and the others."""
    trusted: list[Desk] = []
    others: list[Desk] = []
    for desk in await services.db.read(desks.following, source_id, list(services.chats)):
        try:
            standing = await services.chats[desk.place.platform].standing(desk.place)
        except ChatError as error:
            raise FetchError(f"Its address is private, and who may read it could not be checked. {error}") from None
        (trusted if standing.is_trusted else others).append(desk)
    return trusted, others


async def _withdraw_source(services: Services, desk: Desk, source_id: int, source: Source) -> None:
    """Takes a private source away from a desk that may not read it, and tells the desk's editor why."""
    log.warning("Desk %d no longer follows %s, which is at a private address.", desk.id, source.label)
    await services.db.write(sources.unfollow, desk.id, source_id)
    message = say(
        Bold("Newsdesk: "),
        ChannelName(desk.place.channel),
        f" no longer follows {source.label}, which is at a private address. "
        f"To add it again, ask whoever runs Newsdesk to add {desk.place.workspace} to NEWSDESK_SERVERS.",
    )
    with suppress(ChatError):
        await services.chats[desk.place.platform].tell(desk.place, desk.contact, message)
