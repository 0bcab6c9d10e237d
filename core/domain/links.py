"""Cleaning links, and telling when two of them lead to one page."""

import re
from functools import lru_cache
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit, urlunsplit

MAX_LINK_LENGTH = 2000  # Discord refuses an embed whose link is much longer

_AUTHORITY = re.compile(r"\s*(?:(?:https?:)?//(?:[^/?#]*@)?)?(\[[0-9a-f:.]+\]|[\w.-]+)(?::\d+)?(?:[/?#]|\s*$)", re.I)
_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)*\.?|[0-9a-f:.]+")
_UNSAFE = re.compile(r'[\s<>"|\\\x00-\x1f\x7f]')
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_ARXIV = re.compile(r"/(?:abs|pdf|html)/(\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7})(?:v\d+)?(?:\.pdf)?")
_DEFAULT_PORTS = {"http": 80, "https": 443}

# Publishers' own parameters, which courlan's general list lacks.
_NEWS_TRACKERS = {
    "rss",
    "smid",
    "smtyp",
    "ncid",
    "cmpid",
    "ocid",
    "guccounter",
    "__twitter_impression",
    "_hsenc",
    "_hsmi",
}
_SITE_TRACKERS = {"youtube.com": {"si", "feature"}, "youtu.be": {"si"}, "x.com": {"s", "t"}, "twitter.com": {"s", "t"}}
# These track on some sites and choose the page on others, so the value decides.
_CHANNEL_NAMES = {"mod", "partner", "emc", "src", "from", "via", "cmp", "ref", "source", "cid"}
_CHANNEL = re.compile(r"rss|feed|twitter|facebook|newsletter|social", re.I)
_NEVER_SURELY_TRACKING = {"cid", "eid", "uid", "keyword", "kwd", "session", "gl"}


def clean_link(url: str, base: str = "") -> str | None:
    """An absolute http(s) link without tracking or a password, or None if `url` is no such link."""
    url = url.strip()
    if not url or len(url) > 4 * MAX_LINK_LENGTH:
        return None
    try:
        parts = urlsplit(urljoin(base, url) if base else url)
        host, port = parts.hostname, parts.port
        if parts.scheme not in _DEFAULT_PORTS or not host or not _HOST.fullmatch(host):
            return None
        netloc = f"[{host}]" if ":" in host else host
        if port not in (None, _DEFAULT_PORTS[parts.scheme]):
            netloc += f":{port}"
        site = host.removeprefix("www.")
        query = "&".join(pair for pair in parts.query.split("&") if pair and not _tracks(pair, site))
        fragment = "" if "=" in parts.fragment and _tracks(parts.fragment, site) else parts.fragment
        link = urlunsplit((parts.scheme, netloc, parts.path, query, fragment))
        link.encode()  # JSON can carry half a surrogate pair, which no database takes
    except ValueError:
        return None
    link = _UNSAFE.sub(lambda found: quote(found[0]), link)
    return link if len(link) <= MAX_LINK_LENGTH else None


def link_key(url: str) -> str:
    """Equal for links that lead to one page, and for no others."""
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
    """The host without `www.`, also of a link with no scheme; empty if there is none."""
    found = _AUTHORITY.match(url)
    return found[1].lower().rstrip(".").removeprefix("www.") if found else ""


def _tracks(pair: str, site: str) -> bool:
    name, _, value = pair.partition("=")
    name = name.lower()
    if name in _NEWS_TRACKERS or name in _SITE_TRACKERS.get(site, ()):
        return True
    if name in _CHANNEL_NAMES and _CHANNEL.search(value):
        return True
    if name in ("ref", "source"):
        return not any(character.isdigit() for character in value)
    return _listed_tracker(name)


@lru_cache(maxsize=4096)
def _listed_tracker(name: str) -> bool:
    from courlan.clean import TRACKERS_RE

    # courlan would rather lose a page than fetch it twice: it drops `gallery` for "ga", and `article_uid` for "uid".
    found = TRACKERS_RE.search(name)
    if found is None or name in ("ad_id", "ads_id"):
        return False
    if found[0].endswith("_"):
        return True
    word = found[0].lstrip("_")
    if word in ("ref", "source"):
        return name in ("ref_src", "ref_url", "ref_", "__source")
    return found.end() == len(name) and (word not in _NEVER_SURELY_TRACKING or name == "_gl")


def _plain_escape(found: re.Match[str]) -> str:
    character = unquote(found[0])
    return character if character.isascii() and (character.isalnum() or character in "-._~") else found[0].upper()


def _names_item(parts: SplitResult) -> bool:
    """Routes of single-page sites, and numbered anchors: Scripting News has a day's posts on one page, as #a080605."""
    fragment = parts.fragment
    if fragment.startswith(("/", "!")):
        return bool(fragment.strip("/!"))
    return not fragment.startswith((".", ":~:", "comment")) and sum(map(str.isdigit, fragment)) >= 3
