"""Reads the pieces that many commands take: links, phrases and lists of them."""

import re
from collections.abc import Sequence

from core.domain.chat import Line
from core.domain.english import quoted
from core.domain.links import clean_link, domain_of
from core.sources.http.pages import read_page
from core.sources.http.web import Web
from core.sources.types import Page
from models.errors import UserError

LONGEST_PHRASE = 300
MOST_WORDINGS = 5

_QUOTED = re.compile(r"""["“„]([^"“”]*)["”“]|`+([^`]*)`+|['‘](.*)['’]""")
_MARKDOWN_LINK = re.compile(r"\[[^]]*]\((\S+)\)")
# The first three keep their commas: a quotation, a link and a number such as 10,000.
_LIST_PIECE = re.compile(
    r"""["“][^"“”]*["”]|://\S*[^\s,;]|\d,\d{3}\b|(?P<separator>, ?(?:and |or )?|; |(?<=["”`]) (?:and )?(?=["“`]))"""
)


def link_in(text: str) -> str | None:
    """Returns the link, if the text is nothing else. "Node.js" is a word, so a bare host needs www. or a path."""
    text = bare_address(text)
    host, slash, _ = text.partition("/")
    if len(text.split()) != 1:
        return None
    if "://" in text:
        if link := clean_link(text):
            return link
        raise UserError("That link is not to a web page. Give one that starts with https:// or http://.")
    has_path = bool(slash) and "." in host and host.islower() and not host.endswith(".js")
    if has_path or host.lower().startswith("www."):
        return clean_link(f"https://{text}")
    return None


def bare_address(text: str) -> str:
    """Takes off the quotation marks, backticks or brackets that an address was pasted in."""
    text = unquoted(text)
    if match := _MARKDOWN_LINK.fullmatch(text):
        text = match[1]
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    return text.strip("`").removeprefix("<").removesuffix(">")


async def given_page(web: Web, text: str) -> Page | None:
    """Reads a link's page. A headline after the link spares the fetch, for pages behind a paywall."""
    first, _, headline = text.partition(" ")
    link = link_in(first) if "://" in first or not headline else None
    if link is None:
        return None
    if headline:
        return Page(phrase(headline), link, domain_of(link))
    return await read_page(web, link)


async def wordings_in(web: Web, text: str) -> list[Page]:
    """Reads the headlines or links that have || between them."""
    wordings = [unquoted(part) for part in text.split("||")]
    if not all(wordings) or len(wordings) > MOST_WORDINGS:
        raise UserError(f"To compare wordings, put || between them. I compare {MOST_WORDINGS} at most.")
    return [await given_page(web, wording) or Page(wording, "", "") for wording in wordings]


def split_list(text: str) -> list[str]:
    """Splits at commas, except within quotation marks, which each item keeps."""
    items, start = [], 0
    for match in _LIST_PIECE.finditer(text):
        if match["separator"]:
            items.append(text[start : match.start()].strip())
            start = match.end()
    items.append(text[start:].strip())
    return list(dict.fromkeys(filter(None, items))) or [""]


def kept_whole(items: Sequence[str]) -> list[Line]:
    """Warns of an item with "and", which is one in "oil and gas" but was meant as two in "Nvidia and AMD"."""
    joined = [item for item in items if " and " in item.lower() and not is_quoted(item) and "://" not in item]
    return [[f"I took {quoted(item, 80)} as one. If you meant two, put a comma between."] for item in joined[:1]]


def phrase(text: str) -> str:
    """Returns a few words without their quotation marks, and refuses none or too many."""
    text = unquoted(text)
    if not 0 < len(text) <= LONGEST_PHRASE:
        raise UserError(f"Give a few words, of {LONGEST_PHRASE} characters at most.")
    return text


def unquoted(text: str) -> str:
    text = text.strip()
    match = _QUOTED.fullmatch(text)
    return "".join(match.groups(default="")).strip() if match else text


def is_quoted(text: str) -> bool:
    """Says whether the member put the text in quotation marks, which asks for it to be taken as it stands."""
    return not text.startswith("`") and unquoted(text) != text.strip()
