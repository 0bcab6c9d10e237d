"""Fetches pages for their summaries as a polite crawler does: where robots.txt allows, and slowly."""

import asyncio
import time
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from cachetools import TTLCache
from protego import Protego
from yarl import URL

from core.sources.http.guard import PrivateAddressError
from core.sources.http.pages import PAGE_BYTES, page_summary
from core.sources.http.web import Response, Web, redirected
from core.sources.types import FetchError

AGENT = "Newsdesk"
PAUSE = 2.0  # seconds between two requests to a host, unless it asks for more
LONGEST_WAIT = 120.0
PAUSE_AFTER_TROUBLE = 600.0
MOST_REDIRECTS = 4
AT_ONCE = 4  # Polls, and links given in chat, need the other connections.
ROBOTS_BYTES = 500 * 2**10
REMEMBERED_FOR = 24 * 3600


class TryLater(Exception):
    """The host is busy or in trouble, which says nothing about the page."""


@dataclass
class _Site:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    rules: Protego | None = None
    free_at: float = 0.0


class PageFetcher:
    """With `one_host`, it follows no redirect to another host. That is for a `web` which reaches private ones."""

    def __init__(self, web: Web, one_host: bool = False) -> None:
        self._web = web
        self._one_host = one_host
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._sites: TTLCache[URL, _Site] = TTLCache(1000, REMEMBERED_FOR)
        # Many desks follow the same sources.
        self._summaries: TTLCache[tuple[str, str], str] = TTLCache(5000, REMEMBERED_FOR)
        self._in_hand = WeakValueDictionary[str, asyncio.Lock]()

    async def summary(self, url: str, headline: str) -> str:
        """Returns nothing if the page gives no summary. It raises only `TryLater` and `PrivateAddressError`."""
        async with self._in_hand.setdefault(url, asyncio.Lock()):
            if (known := self._summaries.get((url, headline))) is not None:
                return known
            try:
                response = await self._follow(URL(url))
            except PrivateAddressError:
                raise
            except (FetchError, ValueError):
                response = None
            found = await asyncio.to_thread(page_summary, response, headline) if response else ""
            self._summaries[url, headline] = found
            return found

    async def _follow(self, first: URL) -> Response | None:
        """Follows redirects one at a time, since each address has its own host's rules."""
        url = first
        for _ in range(MOST_REDIRECTS + 1):
            if url.user or (self._one_host and not same_host(url, first)):
                break
            site = self._sites.setdefault(url.origin(), _Site())
            async with site.turn:
                site.rules = site.rules or await self._rules(site, url)
                if not site.rules.can_fetch(str(url), AGENT):
                    break
                response = await self._get(site, url, PAGE_BYTES)
            if not response.location:
                return response
            url = redirected(url, response.location)
        return None

    async def _rules(self, site: _Site, url: URL) -> Protego:
        """As RFC 9309 has it, a missing file allows everything. One that cannot be reached allows nothing yet."""
        try:
            response = await self._get(site, url.with_path("/robots.txt"), ROBOTS_BYTES, follow=not self._one_host)
        except PrivateAddressError:
            raise
        except FetchError:
            return Protego.parse("")
        text = "User-agent: *\nDisallow: /" if response.location else response.text()
        rules = await asyncio.to_thread(Protego.parse, text)
        site.free_at += max(0.0, (rules.crawl_delay(AGENT) or 0.0) - PAUSE)
        return rules

    async def _get(self, site: _Site, url: URL, first: int, follow: bool = False) -> Response:
        wait = site.free_at - time.monotonic()
        if wait > LONGEST_WAIT:
            raise TryLater
        await asyncio.sleep(wait)
        pause = max(PAUSE, (site.rules and site.rules.crawl_delay(AGENT)) or 0.0)
        try:
            async with self._slots:
                return await self._web.get(str(url), first=first, follow=follow)
        except PrivateAddressError:
            pause = 0.0  # Nothing was sent.
            raise
        except FetchError as error:
            if error.status is None or error.status == 429 or error.status >= 500:
                pause = max(pause, PAUSE_AFTER_TROUBLE, error.retry_after or 0.0)
                # Any other page is given up, or a broken one would keep its host's others waiting for ever.
                if site.rules is None or error.status == 429:
                    raise TryLater from None
            raise
        finally:
            site.free_at = time.monotonic() + pause


def same_host(one: URL, other: URL) -> bool:
    return (one.host, one.explicit_port) == (other.host, other.explicit_port)
