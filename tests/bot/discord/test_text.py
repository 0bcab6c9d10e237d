import re

from hypothesis import given, settings

from bot.discord import text
from bot.markup import size
from core.domain.chat import Bold, Code, Header, Link, StoryCard
from tests.support import hostile_text

# Read from the left as Discord does: an escape, a run of code, or one of our own links.
INERT = re.compile(r"\\[^\w\s]|\\_|`[^`\n]+`|\[[^\[\]\\<>`@\n]+\]\(<https://news\.test/[^\s<>()]*>\)")


def assert_plain(markup, limit):
    assert 0 < size(markup) <= limit
    assert not re.search(r"@everyone|@here|(?<!\\)<[@#]", re.sub(r"\(<https[^>]*>\)", "", markup))
    live = INERT.sub("x", markup).replace("**", "")
    assert not re.search(r"[\\*_~`|<\[\]]|://|discord\.gg|^\s*[#>]", live, re.MULTILINE)


@given(hostile_text.lines)
def test_any_reply_fits_and_stays_plain(lines):
    for page in text.messages(lines, 5):
        assert_plain(page, 2000)


@given(hostile_text.text, hostile_text.urls, hostile_text.lines)
def test_any_story_fits_and_stays_plain(headline, url, details):
    embed = text.story(StoryCard(headline, url, details, 1))
    assert size(embed.title) <= 256
    assert not re.search(r"[\\*_~`|<\n]|@everyone|@here", re.sub(r"\\.", "", embed.title))
    assert embed.url is None or re.fullmatch(r"https://news\.test/\S{0,2000}", embed.url)
    if details:
        assert_plain(embed.description, 4096)


def test_a_label_that_would_break_its_link_stands_beside_it():
    links = [Link(label, "https://a.test/") for label in ("Rates fall", "a](https://evil.test) [b", "Up 🚀")]
    (page,) = text.messages([[Bold("Top "), Code("hn")], *([link] for link in links)])
    assert page.splitlines() == [
        "**Top** `hn`",
        "[Rates fall](<https://a.test/>)",
        r"a\](https\://evil.test) \[b [(link)](<https://a.test/>)",
        "Up 🚀 [(link)](<https://a.test/>)",
    ]


@settings(max_examples=25)
@given(hostile_text.stories, hostile_text.lines)
def test_any_compact_digest_fits_with_every_story_and_link(stories, notes):
    header = Header("Today", notes, True, stories)
    embeds = text.embeds(header)
    assert_plain(text.content(header), 2000)
    assert sum(size(embed.title + (embed.description or "")) for embed in embeds) <= 6000
    assert [embed.url.partition("#")[0] for embed in embeds] == [story.url for story in stories]
    assert len({embed.url for embed in embeds}) == len(stories)
