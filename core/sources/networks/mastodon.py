"""A Mastodon account's posts and boosts, through its own server's public API."""

import re
from contextlib import suppress
from typing import Any

from core.domain.links import domain_of
from core.sources.http.web import Web, unexpected_reply
from core.sources.networks.social import MAX_PAGES, SocialPost, readable_posts, shared_links
from core.sources.syndication.dates import parse_time
from core.sources.text import parse_html, plain_body
from core.sources.types import Cursor, FetchError, Poll, Source

_PAGE_SIZE = 40
_NOT_NEWS = re.compile(r"https://[^/]+/(?:media/[\w-]{19}|@[\w@.-]+/\d+)")  # attached pictures, and other posts


async def poll_mastodon(web: Web, source: Source, cursor: Cursor) -> Poll:
    cursor = cursor if "id" in cursor else await _find_account(web, source)
    url = f"{_base(web, cursor['server'])}/api/v1/accounts/{cursor['id']}/statuses"
    paging = {"since_id": cursor["newest"]} if "newest" in cursor else {}
    statuses: list[dict[str, Any]] = []
    for _ in range(MAX_PAGES if paging else 1):
        page = await web.get_json(url, limit=_PAGE_SIZE, exclude_replies="true", **paging)
        if not isinstance(page, list):
            raise unexpected_reply(source.host)
        statuses += [status for status in page if isinstance(status, dict) and "id" in status]
        if len(page) < _PAGE_SIZE or not statuses:
            break
        paging["max_id"] = str(statuses[-1]["id"])
    posts = readable_posts(statuses, lambda status: _post(status, source))
    newest = {"newest": str(statuses[0]["id"])} if statuses else {}
    return Poll(await shared_links(web, posts), cursor | newest, f"@{source.address}")


def _base(web: Web, host: str) -> str:
    return web.services.mastodon.format(host=host)


async def _find_account(web: Web, source: Source) -> Cursor:
    try:
        return await _look_up(web, source.host, source.address)
    except FetchError as error:
        if error.status in (401, 403, 422):
            raise FetchError(f"{source.host} shows its accounts only to people signed in. Follow another.") from None
        if error.status != 404:
            raise
    # A handle may name another domain than the server that holds the account.
    with suppress(FetchError, LookupError, TypeError, AttributeError):
        finger = await web.get_json(
            f"{_base(web, source.host)}/.well-known/webfinger", resource=f"acct:{source.address}"
        )
        servers = [domain_of(link["href"]) for link in finger["links"] if link.get("rel") == "self"]
        return await _look_up(web, servers[0], source.address)
    raise FetchError(f"{source.host} has no Mastodon account {source.title}. Check the handle.")


async def _look_up(web: Web, server: str, handle: str) -> Cursor:
    account = await web.get_json(f"{_base(web, server)}/api/v1/accounts/lookup", acct=handle)
    if not isinstance(account, dict) or not str(account.get("id", "")).isalnum():
        raise unexpected_reply(server)
    return {"server": server, "id": str(account["id"])}


def _post(status: dict[str, Any], source: Source) -> SocialPost | None:
    original = status.get("reblog") or status
    if original.get("visibility", "public") not in ("public", "unlisted") or original.get("sensitive"):
        return None
    author = original["account"]["acct"].lower()
    author = author if "@" in author else f"{author}@{source.host}"
    content, card = original.get("content") or "", original.get("card") or {}
    links = [
        link.get("href")
        for link in parse_html(content).iterfind(".//a[@href]")
        if not link.text_content().startswith(("@", "#")) and not _NOT_NEWS.fullmatch(link.get("href"))
    ]
    return SocialPost(
        str(status["id"]),
        f"@{source.address}",
        f"@{author}" if original is not status and author != source.address else "",
        parse_time(status.get("created_at")),
        plain_body(content),
        links,
        (str(card["url"]), str(card.get("title") or ""), str(card.get("description") or "")) if "url" in card else None,
        str(original.get("url") or ""),
    )
