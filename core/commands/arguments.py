"""Reads the pieces that many commands take: links, phrases and lists of them."""

from core.commands.call import Call
from core.domain.links import clean_link, domain_of
from core.sources.pages import read_page
from core.sources.types import Page
from models.errors import UserError

LONGEST_PHRASE = 300


def link_in(text: str) -> str | None:
    """The link, if the text is nothing else. "Node.js" is a word, so a bare host needs www. or a path."""
    text = text.strip().removeprefix("<").removesuffix(">")
    host, slash, _ = text.partition("/")
    if len(text.split()) != 1:
        return None
    if "://" in text:
        if link := clean_link(text):
            return link
        raise UserError("That link is not to a web page. Give one that starts with https:// or http://.")
    is_host = host.lower().startswith("www.") or (
        bool(slash) and "." in host and host.islower() and not host.endswith(".js")
    )
    return clean_link(f"https://{text}") if is_host else None


async def given_page(call: Call, text: str) -> Page | None:
    """For a link, its page. A headline after the link spares the fetch, for pages behind a paywall."""
    first, _, headline = text.partition(" ")
    link = link_in(first) if "://" in first or not headline else None
    if link is None:
        return None
    return Page(phrase(headline), link, domain_of(link)) if headline else await read_page(call.services.web, link)


def phrase(text: str) -> str:
    text = unquoted(text)
    if not 0 < len(text) <= LONGEST_PHRASE:
        raise UserError(f"Give a few words, of {LONGEST_PHRASE} characters at most.")
    return text


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if text[:1] in ('"', "“") and text[-1:] in ('"', "”") else text
