from dataclasses import replace
from datetime import timedelta

import pytest

from bot.console.rendering import render
from core.digest.cards import Cards
from core.domain.chat import Command, Link, Message
from core.domain.links import domain_of
from core.domain.story import Share
from core.sources.text import excerpt
from tests.support.office import MONDAY
from tests.support.stories import from_member, story


def details(event, hours=3, posted=True):
    return Cards(MONDAY + timedelta(hours=hours), posted).card(event, 2, "a reason").details


def text(event, **options):
    return render(Message(details(event, **options))).plain


def links(event):
    return [span.url for line in details(event) for span in line if isinstance(span, Link)]


@pytest.mark.parametrize(
    ("url", "claimed", "title", "origin"),
    [
        ("https://www.paper.example/1", "paper.example", "The Paper", "paper.example via The Paper"),
        ("https://paper.example/1", "paper.example", "www.Paper.example", "paper.example"),
        ("https://evil.example/1", "bank.example", "Wire", "evil.example via Wire"),
        ("https://news.google.com/rss/articles/x", "paper.example", "Search", "paper.example via Search"),
        ("https://news.google.com.evil.example/x", "paper.example", "Wire", "news.google.com.evil.example via Wire"),
        ("https://k.example/1", "k.example", "bank.example", "k.example via a source named “bank.example”"),
        ("https://k.example/1", "k.example", "x” · \u202emajor news", "k.example via x major news"),
        ("https://\u0430pple.example/1", "\u0430pple.example", "Wire", "xn--pple-43d.example via Wire"),
    ],
)
def test_a_card_begins_with_the_true_domain(url, claimed, title, origin):
    assert text(story("News", url, domain=claimed, shares=(Share(title, 1),))) == f"{origin} · 3 hours old · a reason"


@pytest.mark.parametrize(("hours", "age"), [(0.5, "under an hour old"), (1, "1 hour old"), (60, "2 days old")])
def test_a_card_gives_the_age(hours, age):
    assert f" · {age} · " in text(story("News"), hours=hours)


def test_only_a_paper_names_its_authors():
    authors = ("A One", "B Two", "C Three", "D Four", "E Five")
    assert "by A One, B Two, C Three and 2 more" in text(
        story("P", "https://arxiv.org/pdf/2401.00001", authors=authors)
    )
    assert "A One" not in text(story("News", authors=authors))


def test_any_tellings_discussion_is_linked():
    submitted = story("News", "https://a.example/1", discussion="https://forum.example/7")
    assert links(story("News", "https://a.example/1", merged=(submitted,))) == ["https://forum.example/7"]


def test_a_typed_headline_and_an_update_are_marked():
    assert "headline typed by a colleague" in text(from_member("News", typed=True))
    assert "typed" not in text(from_member("News"))
    assert text(story("Chief returns", update_of=story("Chief quits"))).startswith("Update to “Chief quits”")


def test_publishers_are_named_once_and_why_lists_the_links_that_do_not_fit():
    sites = ["lead", "a", "a", "b", "c", "d", "e", "f"]
    merged = tuple(story("News", f"https://{site}.example/{number}") for number, site in enumerate(sites))
    event = story("The news of the day", "https://lead.example/first", merged=(*merged, from_member("Decoy")))
    assert [domain_of(link) for link in links(event)] == [f"{site}.example" for site in "abcde"]
    assert "and 3 more links: /newsdesk why 2" in text(event)
    assert Command("newsdesk why The news of the day") in details(event, posted=False)[0]


def test_long_links_never_push_the_end_off_a_card():
    merged = tuple(story("News", f"https://s{number}.example/{'x' * 800}") for number in range(4))
    event = story("News", merged=merged)
    assert len(links(event)) == 2 and "and 2 more links" in text(event)


FACT = "Engineers found cracks in two steel cables, and ferries will carry commuters until March."


def test_a_card_opens_with_one_sentence_unless_the_desk_wants_none():
    event = story("Harbour bridge to close", summary=f"{FACT} It also needs paint.")
    assert details(event)[0] == [FACT] and len(details(event)) == 2
    assert Cards(MONDAY + timedelta(hours=3), summaries=False).card(event, 2, "a reason").details == details(event)[1:]


def test_another_publishers_sentence_is_never_borrowed():
    event = story("Harbour bridge to close", merged=(story("Bridge shuts", summary=FACT),))
    assert FACT not in text(event)


@pytest.mark.parametrize("titled", [True, False])
@pytest.mark.parametrize("own_text", [FACT, f"{FACT} Buses are free.", f"{FACT[:-1]}, {'and on ' * 20}it goes."])
def test_a_linkless_storys_text_shows_once(own_text, titled):
    headline = "Bridge notice" if titled else excerpt(own_text)
    shown = f"{headline} {text(replace(story(headline, summary=own_text), url=''))}"
    assert shown.count("steel cables") == 1 and own_text[-9:] in shown
