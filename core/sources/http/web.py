"""Fetching, within limits of time, size and concurrency."""

import asyncio
import json
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, Self
from weakref import WeakValueDictionary

import aiohttp
from aiohttp.abc import AbstractResolver
from w3lib.encoding import html_to_unicode
from yarl import URL

from core.sources.http.guard import Guard, SystemResolver
from core.sources.types import Cursor, Endpoints, FetchError, UnreachableError

MAX_BYTES = 16 * 2**20
MAX_REDIRECTS = 8
MAX_RETRY_AFTER = 24 * 3600.0
AT_ONCE = 64
AT_ONCE_PER_HOST = 8

_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_MAX_AGE = re.compile(r"\bmax-age=([0-9]{1,9})", re.IGNORECASE)
_REDIRECTS = (301, 302, 303, 307, 308)
_REFUSALS = {
    401: "asks for a login (HTTP 401). Use an address that needs none, or one that holds its key.",
    403: "refuses this bot (HTTP 403). Check that the address is public.",
    404: "has nothing at that address (HTTP 404). Check the address.",
    410: "says that this is gone for good (HTTP 410). Find its new address, or remove it.",
    429: "asks for fewer requests (HTTP 429). Try again later.",
}


@dataclass(frozen=True, slots=True)
class Response:
    url: str = field(repr=False)  # after redirects
    status: int
    body: bytes = field(default=b"", repr=False)
    content_type: str = ""
    validators: Cursor = field(default_factory=dict)
    location: str = field(default="", repr=False)
    moved_to: str | None = field(default=None, repr=False)  # where permanent redirects alone lead
    max_age: int = 0  # For so many seconds, the server would rather not be asked again.

    def text(self) -> str:
        return html_to_unicode(self.content_type, self.body)[1]


class Web:
    """`trusted` is for links that the operator gives on the command line; all others pass the guard."""

    def __init__(
        self,
        allowed_hosts: Iterable[str] = (),
        trusted: bool = False,
        resolver: AbstractResolver | None = None,
        services: Endpoints | None = None,
        deadline: float = 20.0,
        contact: str = "",
    ) -> None:
        self._contact = contact
        self.trusted = trusted
        self.services = services or Endpoints()
        self.deadline = deadline
        self._guard = Guard(resolver or SystemResolver(AT_ONCE), allowed_hosts, trusted)
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._host_slots: WeakValueDictionary[tuple[str | None, int | None], asyncio.Semaphore] = WeakValueDictionary()

    async def __aenter__(self) -> Self:
        agent = "Newsdesk/0.1 (a self-hosted feed reader)"
        # Cookies kept here would pass between desks, and a proxy would resolve names out of the guard's sight.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=self._guard, limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            headers={"User-Agent": f"{agent} {self._contact}".strip()},
            max_field_size=65536,  # some news sites send a very long Content-Security-Policy
        )
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session.close()
        await self._guard.close()

    async def get(
        self, url: str, validators: Mapping[str, str] | None = None, *, first: int | None = None, follow: bool = True
    ) -> Response:
        """Fetches `url`, or only its `first` bytes. With an earlier response's validators, the status may be 304."""
        asked = target = _parse(url)
        jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # Cookies last for this one fetch.
        known = validators or {}
        headers = {question: known[name] for name, question in _VALIDATORS.items() if name in known}
        time_left, moved_to, permanent = self.deadline, None, True
        for _ in range(MAX_REDIRECTS + 1):
            self._guard.check_literal(target)
            host_slots = self._host_slots.setdefault((target.host, target.port), asyncio.Semaphore(AT_ONCE_PER_HOST))
            # The host's slot comes first, so that the queue for a hung server holds none of the shared ones.
            async with host_slots, self._slots:
                started = time.monotonic()
                response = await self._request(target, headers, jar, first, time_left)
                time_left -= time.monotonic() - started
            if not response.location or not follow:
                return replace(response, moved_to=moved_to)
            target = redirected(target, response.location)
            permanent = permanent and response.status in (301, 308)
            if target == asked:  # The detour only set a cookie.
                moved_to = None
            elif permanent:
                moved_to = str(target)
        raise FetchError(f"{target.host} redirects without end. Check the address.")

    async def get_json(self, url: str, **query: str | int) -> Any:
        target = _parse(url).update_query(query)
        response = await self.get(str(target))
        try:
            return json.loads(response.body)
        except (ValueError, RecursionError):
            raise unexpected_reply(target.host or "") from None

    async def _request(
        self, url: URL, headers: dict[str, str], jar: aiohttp.CookieJar, first: int | None, time_left: float
    ) -> Response:
        host = url.host
        # Given as a header, a value goes back exactly as it came. aiohttp would put some in quotes.
        cookies = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in jar.filter_cookies(url).items())
        sending = headers | {"Cookie": cookies} if cookies else headers
        try:
            async with (
                asyncio.timeout(time_left),
                self._session.get(url, headers=sending, allow_redirects=False) as reply,
            ):
                if reply.status in _REDIRECTS and reply.headers.get("Location"):
                    jar.update_cookies(reply.cookies, url)
                    return Response(str(url), reply.status, location=reply.headers["Location"])
                if reply.status >= 300 and not (reply.status == 304 and headers):
                    raise _refusal(reply, self._contact)
                sent = {name: reply.headers.get(name, "") for name in _VALIDATORS}
                validators = {name: value for name, value in sent.items() if value and value.isprintable()}
                body = await _read(reply, first)
                content_type, caching = reply.headers.get("Content-Type", ""), reply.headers.get("Cache-Control", "")
                max_age = int(found[1]) if (found := _MAX_AGE.search(caching)) else 0
                return Response(str(url), reply.status, body, content_type, validators, max_age=max_age)
        # Each is raised `from None`, since aiohttp's own messages quote the whole address.
        except TimeoutError:
            raise FetchError(f"{host} did not answer within {self.deadline:g} seconds. Try again later.") from None
        except aiohttp.ClientConnectorDNSError:
            raise UnreachableError(f"The name {host} was not found. Check its spelling, or try again later.") from None
        except aiohttp.ClientConnectorCertificateError:
            raise FetchError(f"{host} has a certificate that cannot be trusted. Its owner must mend that.") from None
        except aiohttp.ClientConnectorError:
            raise UnreachableError(f"{host} takes no connection. Check the address, or try again later.") from None
        except ValueError:
            raise _no_link() from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
            raise FetchError(f"{host} broke off or garbled its answer. Try again later.") from None


def unexpected_reply(host: str) -> FetchError:
    return FetchError(f"{host} did not answer as its API should. Check the address, or try again later.")


def retry_after(header: str, now: datetime) -> float | None:
    """Seconds to wait, from either form of Retry-After."""
    try:
        if header.strip().isdecimal():
            seconds = float(header)
        else:
            moment = parsedate_to_datetime(header)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.0), MAX_RETRY_AFTER)


def _no_link() -> FetchError:
    return FetchError("That is no web address, or it redirects to none. Give a link that starts with https://.")


def _parse(link: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(link)) if base else URL(link)
        if url.scheme in ("http", "https") and url.host and url.port:
            return url.with_fragment(None)
    except (ValueError, IndexError):  # yarl raises the second for some stray brackets
        pass
    raise _no_link()


def redirected(url: URL, location: str) -> URL:
    target = _parse(location, url)
    upgraded = (url.port, target.port, target.scheme) == (80, 443, "https") and target.host == url.host
    if url.user and not target.user and (upgraded or target.origin() == url.origin()):
        return target.with_user(url.user).with_password(url.password)
    return target


def _refusal(reply: aiohttp.ClientResponse, contact: str) -> FetchError:
    cause = _REFUSALS.get(reply.status, f"answered with an error (HTTP {reply.status}). Try again later.")
    if reply.status == 403 and not contact:
        cause += " Some sites, such as the SEC's, want an email address, which the operator sets in NEWSDESK_CONTACT."
    wait = retry_after(reply.headers.get("Retry-After", ""), datetime.now(UTC))
    return FetchError(f"{reply.url.host} {cause}", wait, reply.status)


async def _read(reply: aiohttp.ClientResponse, first: int | None) -> bytes:
    body = bytearray()
    async for chunk in reply.content.iter_chunked(2**16):  # already decompressed
        body += chunk
        if first is not None and len(body) >= first:
            break
        if len(body) > MAX_BYTES:
            raise FetchError(f"{reply.url.host} sent more than {MAX_BYTES // 2**20} MB. Use a shorter feed.")
    return bytes(body)
