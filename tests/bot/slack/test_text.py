import re

import pytest
from hypothesis import given, settings

from bot.markup import ZERO_WIDTH_SPACE
from bot.slack import text
from bot.slack.emoji_names import to_name, to_unicode
from core.domain.chat import Bold, Code, Header, Link, StoryCard
from core.domain.emoji import NUMBERS
from tests.support import hostile_text
from tests.support.slack_workspace import EMOJI, check_message, mentions, shown, text_objects

OUR_LINK = re.compile(r"<https://news\.test/[^<>|\s]*\|[^<>\n]+>")


def assert_plain_and_within_limits(body):
    check_message(body)
    assert not mentions(body)
    for markup in [body["text"], *(item["text"] for item in text_objects(body))]:
        assert not re.search("[<>]", OUR_LINK.sub("", markup))
        assert not re.search("&(?!amp;|lt;|gt;)", markup)
        markup.encode()


@given(hostile_text.lines)
def test_any_reply_is_accepted_and_stays_plain(lines):
    for body in text.messages(lines, 3):
        assert_plain_and_within_limits(body)


@given(hostile_text.text, hostile_text.urls, hostile_text.lines)
def test_any_story_is_accepted_and_stays_plain(headline, url, details):
    assert_plain_and_within_limits(text.story("1.", headline, url, details))


def test_spans_are_formatted_and_a_strangers_marks_are_not():
    (body,) = text.messages([[Bold("Top: "), Code("a`b"), " ", Link("x|y", "https://a.test/<|>"), " *a* snake_case"]])
    expected = "*Top:* `aˋb` <https://a.test/%3C%7C%3E|x|y> .*.a.*. snake_case"
    assert shown(body).replace(ZERO_WIDTH_SPACE, ".") == expected


def test_a_long_headline_is_cut_inside_its_link():
    assert shown(text.story("2.", "R&D " * 500, "https://a.test/", [])).endswith("…>*")


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("AT&amp;T &lt;b&gt; &amp;lt;", "AT&T <b> &lt;"),
        ("AT&T a < b > c", "AT&T a < b > c"),
        ("mute <http://example.com|example.com>", "mute example.com"),
        ("<https://a.test/long?a=1&amp;b=2|a.test/lo…>", "https://a.test/long?a=1&b=2"),
        ("@<mailto:ann@social.test|ann@social.test>", "@ann@social.test"),
        ("set editor <@U1|ann> <#C1|news> <!channel> <!subteam^S1|@ops>", "set editor <@U1> <#C1|news> @channel @ops"),
        ("set emoji :fire: :+1::skin-tone-2: :partyparrot:", "set emoji 🔥 👍🏻 :partyparrot:"),
        ("07:30:00 a:b:c https://a.test/:x:/", "07:30:00 a:b:c https://a.test/:x:/"),
    ],
)
def test_slacks_encoding_is_undone_once(sent, typed):
    assert text.as_typed(sent) == typed


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("thumbsup", "👍"),
        ("+1", "👍"),
        ("-1::skin-tone-6", "👎🏿"),
        ("v::skin-tone-2", "✌🏻"),
        ("man-shrugging::skin-tone-4", "🤷🏽‍♂️"),
        ("flag-se", "🇸🇪"),
        ("100", "💯"),
        ("partyparrot", ":partyparrot:"),
    ],
)
def test_emoji_names_translate_both_ways(name, symbol):
    assert to_unicode(name) == symbol
    assert to_unicode(to_name(symbol)) == symbol


def test_every_emoji_goes_to_slack_under_a_name_that_slack_has():
    assert [to_name(symbol) for symbol in "🤔🟡❤"] == ["thinking_face", "large_yellow_circle", "heart"]
    for name, own_name in EMOJI.items():
        assert to_name(to_unicode(name)) in (own_name, name)


@settings(max_examples=25)
@given(hostile_text.stories, hostile_text.lines)
def test_any_compact_digest_is_accepted_with_every_story(stories, notes):
    body = text.opening(Header("Today", notes, True, stories))
    assert_plain_and_within_limits(body)
    titles = [block["text"]["text"] for block in body["blocks"][1:] if block["type"] == "section"]
    assert [title.split()[0] for title in titles] == list(NUMBERS[: len(stories)])
    if sum(len(story.url) for story in stories) < 4500:
        assert all(f"<{story.url}|" in title for story, title in zip(stories, titles, strict=True))


def test_of_ten_overlong_links_the_longest_go_whole():
    stories = [StoryCard(f"Story {n}", f"https://news.test/{'a' * (1700 - n)}", [["Wire"]], n) for n in range(1, 11)]
    body = text.opening(Header("Today", [], True, stories))
    assert_plain_and_within_limits(body)
    assert re.findall(r"\|Story (\d+)>", shown(body)) == list(map(str, range(5, 11))) and "*Story 1*" in shown(body)
    assert body["text"] == "Story 1 · Story 2 · Story 3"
