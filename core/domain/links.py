"""Cleaning links, and telling when two of them lead to one page."""

import re
from functools import lru_cache
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urljoin, urlsplit, urlunsplit

import idna

MAX_LINK_LENGTH = 2000  # Discord refuses an embed whose link is much longer

_AUTHORITY = re.compile(r"\s*(?:(?:https?:)?//(?:[^/?#]*@)?)?(\[[0-9a-f:.]+\]|[\w.-]+)(?::\d+)?(?:[/?#]|\s*$)", re.I)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*\.?|[0-9a-f:.]+")
_UNSAFE = re.compile(r'[\s<>"|\\\x00-\x1f\x7f]')
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_ARXIV = re.compile(r"/(?:abs|pdf|html)/(\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?(?:\.pdf)?")
_CACHED_LINKS = 8192  # A poll needs each entry's key to parse it, to decide whether it is new, and to store it.
_DEFAULT_PORTS = {"http": 80, "https": 443}

_TRACKER = re.compile(
    r"(?:utm|itm|mtm|pk|mc|ga|gs|hsa|mkt|ml|oly|vero|guce)_\w+|(?:at|ns)_(?:campaign|medium|source|m?channel)"
    r"|(?:dc|fbc|gc|twc|ttc|yc|ysc)lid|(?:click|gbra|wbra|msclk|igsh|partner|sm|nc|cmp|oc)id"
    r"|_ga|_gl|_hsenc|_hsmi|__source|__twitter_impression|ref_|ref_src|ref_url|referr?er|aff|affiliate|campaign"
    r"|rss|smtyp|guccounter|xtor|wt\.mc_id"
    r"|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid"
)
_SITE_TRACKERS = {"youtube.com": {"si", "feature"}, "youtu.be": {"si"}, "x.com": {"s", "t"}, "twitter.com": {"s", "t"}}
# These track on some sites and choose the page on others, so the value decides.
_CHANNEL_NAMES = {"mod", "partner", "emc", "src", "from", "via", "cmp", "ref", "source", "cid", "medium"}
_CHANNEL = re.compile(
    r"rss|(?<![a-z])(?:feeds?|feedly|twitter|facebook|linkedin|newsletter|social|hackernews|producthunt)(?![a-z])", re.I
)
_REFERRING_SITE = re.compile(r"(?:[a-z0-9-]+\.)+(?:com|org|net|io|co|ai|dev|blog|news)|hn|reddit", re.I)
_SESSION_NAMES = {"sid", "session", "sessid", "sessionid", "session_id"}
_SESSION_TOKEN = re.compile(r"[0-9a-f]{32}", re.I)
_SESSION_IN_PATH = re.compile(r";(?:j?sessionid|phpsessid|sid)=[^/;]*|/\(S\(\w{24}\)\)", re.I)
# Links that only pass the reader on, with the target in their query.
_REDIRECTOR = re.compile(
    r"google(?:\.com?)?(?:\.[a-z]{2})?/url|news\.google\.com/news/url|bing\.com/news/apiclick\.aspx"
    r"|lm?\.facebook\.com/l\.php|out\.reddit\.com/\w*"
)


def clean_link(url: str, base: str = "") -> str | None:
    """Returns an absolute http(s) link without tracking or a password, or None if `url` is no such link."""
    url = url.strip()
    if not url or len(url) > 4 * MAX_LINK_LENGTH:
        return None
    try:
        return _clean_absolute(url if url.startswith(("https://", "http://")) else urljoin(base, url))
    except ValueError:
        return None


@lru_cache(maxsize=_CACHED_LINKS)
def _clean_absolute(url: str) -> str | None:
    parts = urlsplit(url)
    host, port = _ascii_host(parts.hostname or ""), parts.port
    if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(host):
        return None
    site = host.removeprefix("www.")
    if parts.query and _REDIRECTOR.fullmatch(site + parts.path) and (target := _redirect_target(parts.query)):
        return target
    netloc = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[parts.scheme]):
        netloc += f":{port}"
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _tracks(pair, site))
    fragment = "" if "=" in parts.fragment and _tracks(parts.fragment, site) else parts.fragment
    link = urlunsplit((parts.scheme, netloc, _SESSION_IN_PATH.sub("", parts.path), query, fragment))
    link.encode()  # JSON can carry half a surrogate pair, which no database takes.
    link = _UNSAFE.sub(lambda found: quote(found[0]), link)
    return link if len(link) <= MAX_LINK_LENGTH else None


@lru_cache(maxsize=_CACHED_LINKS)
def link_key(url: str) -> str:
    """Returns a key that is equal for links that lead to one page, and for no others."""
    link = clean_link(url if "://" in url else f"https://{url.strip()}")
    if link is None:
        return url.strip()
    parts = urlsplit(link)
    domain = domain_of(link)
    path = _ESCAPE.sub(_plain_escape, quote(parts.path, safe="/%:@!$&'()*+,;=")).rstrip("/")
    if domain in ("arxiv.org", "export.arxiv.org") and (paper := _ARXIV.fullmatch(path)):
        return f"arxiv.org/abs/{paper[1]}"
    if domain == "youtu.be" and path:
        return f"youtube.com/watch?v={path[1:]}"
    port = f":{parts.port}" if parts.port else ""
    query = "&".join(sorted(parts.query.split("&"), key=lambda pair: pair.partition("=")[0]))
    return domain + port + path + (f"?{query}" if query else "") + (f"#{parts.fragment}" if _names_item(parts) else "")


def domain_of(url: str) -> str:
    """Returns the host without `www.`, also of a link with no scheme, or nothing if there is none."""
    found = _AUTHORITY.match(url)
    try:
        return _ascii_host(found[1].lower()).rstrip(".").removeprefix("www.") if found else ""
    except idna.IDNAError:
        return ""


def _ascii_host(host: str) -> str:
    """Spells a host as DNS does, which every platform links and no look-alike letter survives."""
    return host if host.isascii() else idna.encode(host, uts46=True).decode()


def _redirect_target(query: str) -> str | None:
    parameters = dict(parse_qsl(query))
    return clean_link(parameters.get("url") or parameters.get("q") or parameters.get("u") or "")


def _tracks(pair: str, site: str) -> bool:
    name, _, value = pair.partition("=")
    name = name.lower()
    if _TRACKER.fullmatch(name) or name in _SITE_TRACKERS.get(site, ()):
        return True
    if name in _SESSION_NAMES:
        return bool(_SESSION_TOKEN.fullmatch(value))
    if name == "ref" and _REFERRING_SITE.fullmatch(value):
        return True
    return name in _CHANNEL_NAMES and bool(_CHANNEL.search(value))


def _plain_escape(found: re.Match[str]) -> str:
    character = unquote(found[0])
    return character if character.isascii() and (character.isalnum() or character in "-._~") else found[0].upper()


def _names_item(parts: SplitResult) -> bool:
    """Tells whether a fragment is a single-page site's route, or a numbered anchor such as one post's #a080605."""
    fragment = parts.fragment
    if fragment.startswith(("/", "!")):
        return bool(fragment.strip("/!"))
    return not fragment.startswith((".", ":~:", "comment")) and sum(map(str.isdigit, fragment)) >= 3
