import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.discord import text as discord_text
from bot.markup import CUT_NOTICE, paginate, safe_url, shorten, size, text_of
from bot.slack import text as slack_text
from core.domain.chat import Link, StoryCard


def escape(span):
    return text_of(span).replace("&", "&amp;")


@given(st.lists(st.text("ab &🚀", max_size=150), min_size=1, max_size=5))
def test_pages_fit_and_lose_nothing_but_spaces(texts):
    pages = paginate([["x", words] for words in texts], escape, 60, 1000)
    assert all(0 < size(page) <= 60 for page in pages)
    kept = "".join(page.replace("&amp;", "&") for page in pages)
    assert "".join(kept.split()) == "".join(f"x{words}" for words in texts).replace(" ", "")


def test_pages_end_between_lines_and_a_cut_says_so():
    assert paginate([["a" * 30], ["b" * 30], ["c" * 30]], escape, 60, 2) == ["a" * 30, "b" * 30 + CUT_NOTICE]


def test_a_span_cannot_forge_a_line():
    assert paginate([["real\nforged\u202e"], [], ["next"]], escape, 60, 1) == ["real forged \n\nnext"]


def test_shortening_measures_after_escaping_and_keeps_entities_whole():
    assert shorten("&" * 10, escape, 14) == "&amp;&amp;…"
    assert shorten("a&b", escape, 7) == "a&amp;b"


def test_only_web_addresses_are_linked():
    assert safe_url("https://a.test/x_(y) é%20?q=1&r#s") == "https://a.test/x_%28y%29%20%C3%A9%20?q=1&r#s"
    assert [safe_url(url) for url in ("!channel", "javascript:x", "https://", "https://a.test/" + "x" * 2000)] == [
        None
    ] * 4


def on_slack(details):
    body = slack_text.story("1.", "Headline", "https://news.test/", details)
    return body["blocks"][1]["elements"][0]["text"], slack_text.SECTION_LIMIT, r"<(https[^<>|]+)\|[^<>]+>"


def on_discord(details):
    embed = discord_text.story(StoryCard("Headline", "https://news.test/", details, 1))
    return embed.description, discord_text.DESCRIPTION_LIMIT, r"\[[^\]]+]\(<(https[^<>]+)>\)"


@pytest.mark.parametrize("platform", [on_slack, on_discord])
@given(links=st.integers(0, 80), path=st.integers(1, 900), sentences=st.sampled_from([1, 5, 300]))
def test_a_crowded_card_keeps_each_line_and_its_reason_and_loses_only_whole_links(platform, links, path, sentences):
    urls = [f"https://outlet{number}.test/{'a' * path}" for number in range(links)]
    also = [span for number, url in enumerate(urls) for span in (", ", Link(f"outlet{number}.test", url))]
    summary = "The bank held its rate, and R&D goes on. " * sentences
    text, limit, link = platform([[summary], ["wire.test", *also, " · ", "The reason"], ["Acme: positive"]])

    first, second, third = text.split("\n")
    assert size(text) <= limit
    assert first.endswith("…" if sentences == 300 else "goes on. ")
    assert second.startswith("wire.test") and second.endswith("The reason") and third == "Acme: positive"
    kept = re.findall(link, second)
    assert kept == urls[: len(kept)] and "https" not in re.sub(link, "", second)
    assert ("…" in second) == (len(kept) < links)
    assert len(kept) == links or size(text) > limit - path - 100
