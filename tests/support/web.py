"""A loopback web server. It runs on threads, so it serves plain tests, async tests and child processes alike."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

from aiohttp.abc import AbstractResolver

from core.sources.http.web import Web
from core.sources.types import Endpoints


@dataclass
class Request:
    path: str
    query: dict
    headers: Message


@dataclass
class Reply:
    body: object = b""  # bytes, text, or anything else as JSON
    status: int = 200
    headers: dict = field(default_factory=dict)


class FakeResolver(AbstractResolver):
    """Leads the given names to one loopback port, over http only. No other name exists."""

    def __init__(self, names, port):
        self.names, self.port = set(names), port

    async def resolve(self, host, port=0, family=socket.AF_INET):
        if host not in self.names or port == 443:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        address = {"host": "127.0.0.1", "port": self.port, "family": socket.AF_INET}
        return [{"hostname": host, "proto": 0, "flags": socket.AI_NUMERICHOST, **address}]

    async def close(self):
        pass


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, parts = self.server.site, urlsplit(self.path)
        request = Request(parts.path, dict(parse_qsl(parts.query)), self.headers)
        site.requests.append(request)
        route = site.routes.get(parts.path, Reply(status=404))
        reply = route(request) if callable(route) else route
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(body), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class Site:
    host = "127.0.0.1"

    def __init__(self):
        self.routes, self.requests = {}, []
        self._closing = threading.Event()
        self._server = _Server((self.host, 0), _Handler)
        self._server.site = self
        self.port = self._server.server_port
        self.services = Endpoints(*map(self.url, ("/hn", "/algolia", "/bluesky", "/reddit", "/mastodon/{host}")))

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def url(self, path="/"):
        return f"http://{self.host}:{self.port}{path}"

    def serve(self, path, body, status=200, headers=None, content_type=None):
        """`body` may be a function from a Request to a body or a Reply."""
        headers = (headers or {}) | ({"Content-Type": content_type} if content_type else {})
        self.routes[path] = body if callable(body) else Reply(body, status, headers)
        return self.url(path)

    def redirect(self, path, to, status=302):
        return self.serve(path, b"", status, {"Location": to})

    def hang(self, path):
        return self.serve(path, lambda request: self._closing.wait())

    def hits(self, path):
        return sum(request.path == path for request in self.requests)

    def web(self, names=(), **options):
        """A Web that reaches this server, also under `names`, and can look up no other host."""
        defaults = {
            "allowed_hosts": [f"{self.host}:{self.port}", *names],
            "resolver": FakeResolver(names, self.port),
            "services": self.services,
        }
        return Web(**defaults | options)


def rss(items, title="Example Wire"):
    """A feed of (headline, link) or (headline, link, datetime) items."""
    body = "".join(
        f"<item><title>{escape(headline)}</title><link>{escape(link)}</link>"
        + "".join(f"<pubDate>{format_datetime(date)}</pubDate>" for date in dates if date)
        + "</item>"
        for headline, link, *dates in items
    )
    return f'<?xml version="1.0"?><rss version="2.0"><channel><title>{escape(title)}</title>{body}</channel></rss>'
