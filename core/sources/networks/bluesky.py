"""A Bluesky account's posts and reposts, through the public API."""

from typing import Any

from core.domain.links import domain_of
from core.sources.http.web import Web, unexpected_reply
from core.sources.networks.social import MAX_PAGES, SocialPost, readable_posts, shared_links
from core.sources.syndication.dates import parse_time
from core.sources.types import Cursor, FetchError, Poll, Source

_NOT_NEWS = ("bsky.app", "media.tenor.com", "static.klipy.com")  # other posts, and the GIF picker's cards
_SIGNED_IN_ONLY = "!no-unauthenticated"
# Bluesky itself hides these, or covers them with a warning, for a reader who is not signed in.
_HIDING_LABELS = frozenset(
    [_SIGNED_IN_ONLY, "!hide", "!warn", "!takedown", "!suspend", "porn", "sexual", "nudity", "graphic-media", "gore"]
)


async def poll_bluesky(web: Web, source: Source, cursor: Cursor) -> Poll:
    since = parse_time(cursor.get("newest"))
    # A handle can be changed, and then taken by someone else. The DID stays.
    owner = {"did": cursor.get("did", source.address), "handle": source.address}
    posts: list[SocialPost] = []
    paging: dict[str, str] = {}
    for _ in range(MAX_PAGES if since else 1):
        reply = await _page(web, source, owner["did"], paging)
        owner = _owner(reply["feed"]) or owner
        if _SIGNED_IN_ONLY in _labels(owner):
            raise FetchError(f"{source.title} asks to be shown only to people signed in to Bluesky. Follow another.")
        page = list(readable_posts(reply["feed"], _post))
        fresh = [post for post in page if not since or (post.at and post.at > since)]
        posts += fresh
        if len(fresh) < len(page) or not reply.get("cursor"):
            break
        paging = {"cursor": str(reply["cursor"])}
    newest = max((post.at for post in posts if post.at), default=since)
    return Poll(
        await shared_links(web, posts),
        {"did": owner["did"], "newest": newest.isoformat() if newest else ""},
        f"@{owner['handle']}",
        moved_to=owner["handle"] if owner["handle"] not in (source.address, "handle.invalid") else None,
    )


async def _page(web: Web, source: Source, actor: str, paging: dict[str, str]) -> dict[str, Any]:
    url = f"{web.services.bluesky}/xrpc/app.bsky.feed.getAuthorFeed"
    try:
        reply = await web.get_json(url, actor=actor, limit=50, filter="posts_and_author_threads", **paging)
    except FetchError as error:
        if error.status in (400, 404):
            raise FetchError(f"Bluesky has no public account {source.title}. Check the handle.") from None
        raise
    if not isinstance(reply, dict) or not isinstance(reply.get("feed"), list):
        raise unexpected_reply(source.host)
    return reply


def _owner(feed: list[Any]) -> dict[str, Any] | None:
    for item in feed:
        match item:
            case {"reason": {"by": {"did": str(), "handle": str()} as account}}:
                return account
            case {"post": {"author": {"did": str(), "handle": str()} as account}}:
                return account
    return None


def _labels(subject: dict[str, Any]) -> set[str]:
    """Returns the labels in force on an account or a post. A later one with `neg` withdraws an earlier one."""
    in_force = {(label.get("src"), label.get("val")): not label.get("neg") for label in subject.get("labels") or ()}
    return {value for (_, value), applies in in_force.items() if applies}


def _hidden(post: dict[str, Any]) -> bool:
    record = post.get("record") or post.get("value") or {}
    own_labels = {label["val"] for label in (record.get("labels") or {}).get("values", ())}
    return bool(_HIDING_LABELS & (own_labels | _labels(post) | _labels(post["author"])))


def _post(item: dict[str, Any]) -> SocialPost | None:
    post, reason = item["post"], item.get("reason") or {}
    if _hidden(post):
        return None
    account, origin = reason.get("by", post["author"]), post["author"]
    record, card = post["record"], _card(post.get("embed"))
    links = _links(record)
    quoted = (post.get("embed") or {}).get("record") or {}
    quoted = quoted.get("record", quoted)
    if not links and not card and "value" in quoted and not _hidden(quoted):
        origin, links, card = quoted["author"], _links(quoted["value"]), _card((quoted.get("embeds") or [None])[0])
    return SocialPost(
        str(post["uri"]),
        f"@{account['handle']}",
        f"@{origin['handle']}" if origin["handle"] != account["handle"] else "",
        parse_time(reason.get("indexedAt") or post.get("indexedAt")),
        str(record.get("text", "")),
        links,
        card,
        f"https://bsky.app/profile/{post['author']['did']}/post/{str(post['uri']).rpartition('/')[2]}",
    )


def _links(record: dict[str, Any]) -> list[str]:
    features = [feature for facet in record.get("facets") or () for feature in facet["features"]]
    return [feature["uri"] for feature in features if "uri" in feature and domain_of(feature["uri"]) not in _NOT_NEWS]


def _card(embed: dict[str, Any] | None) -> tuple[str, str, str] | None:
    external = embed and embed.get("media", embed).get("external")
    if not external or domain_of(external["uri"]) in _NOT_NEWS:
        return None
    return external["uri"], str(external.get("title") or ""), str(external.get("description") or "")
