"""Keeps links from chat away from the machine that the bot runs on, and from its network."""

import asyncio
import socket
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from core.sources.types import FetchError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def is_public(address: str) -> bool:
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, IPv6Address):
        carried = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried is None:
            return ip in _GLOBAL_UNICAST and ip.is_global
        ip = carried
    return ip.is_global and not ip.is_multicast


class PrivateAddressError(FetchError):
    """The guard refused an address."""


class Guard(AbstractResolver):
    """Judges the very addresses that are then connected to, so a name cannot change its answer after the check."""

    def __init__(self, resolver: AbstractResolver, allowed_hosts: Iterable[str], trusted: bool) -> None:
        self._resolver = resolver
        self._allowed = {host.strip().lower().replace("[", "").replace("]", "") for host in allowed_hosts}
        self._trusted = trusted

    def check_literal(self, url: URL) -> None:
        """aiohttp asks no resolver about a host that is written as a number."""
        host = url.raw_host or ""
        if ":" in host or host.replace(".", "").isdigit():
            self._check(host, url.port, [host])

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await self._resolver.resolve(host, port, family)
        self._check(host, port, [result["host"] for result in results])
        return results

    async def close(self) -> None:
        await self._resolver.close()

    def _check(self, host: str, port: int | None, addresses: list[str]) -> None:
        host = host.lower().rstrip(".")
        if self._trusted or {host, f"{host}:{port}"} & self._allowed or all(map(is_public, addresses)):
            return
        raise PrivateAddressError(
            f"{host} is a private or local address, which I do not fetch. "
            "The operator can allow it by listing it in NEWSDESK_ALLOWED_HOSTS."
        )


class SystemResolver(AbstractResolver):
    """Looks names up on threads of its own. In a DNS outage, aiohttp's would fill the loop's few shared ones."""

    def __init__(self, threads: int) -> None:
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="dns")

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await asyncio.get_running_loop().run_in_executor(
            self._threads, socket.getaddrinfo, host, port, family, socket.SOCK_STREAM
        )
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=str(address[0]), port=port, family=kind, proto=proto, flags=flags)
            for kind, _, proto, _, address in found
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
