import asyncio
import time
from datetime import UTC, datetime

import pytest

from bot.slack.adapter import SlackChat
from core.domain.chat import (
    Attachment,
    Header,
    Message,
    NotSent,
    OutcomeUnknown,
    Place,
    Reaction,
    ReactionsNow,
    Refused,
    StoryCard,
    UnconfirmedPost,
    say,
)
from tests.support.slack_server import SlackServer
from tests.support.slack_workspace import ADMIN, BOT, CHANNEL, MEMBER, TEAM, Channel
from tests.support.waiting import running, until

PLACE = Place("slack", TEAM, CHANNEL)
CARD = StoryCard("Rates & bonds", "https://news.test/a", [["Example Wire"]], 1)
COMPACT = Header("Today", [], True, [CARD])


@pytest.fixture
async def story(chat, slack):
    return slack.posts[CHANNEL, await chat.post(PLACE, CARD, "key")]


async def test_a_story_is_a_linked_headline_and_its_details_without_a_preview(story):
    assert story.text == "1. *<https://news.test/a|Rates &amp; bonds>*\nExample Wire"
    assert story.body["unfurl_links"] is story.body["unfurl_media"] is False


async def test_stories_go_in_the_headers_thread_or_else_the_channel(chat, slack):
    header = await chat.post(PLACE, say("Today"), "header")
    await chat.post(PLACE, CARD, "first", header)
    slack.fail("chat.postMessage", error="restricted_action_thread_locked")
    await chat.post(PLACE, CARD, "second", header)
    assert [post.thread for post in slack.posts_in()] == [None, header, None]


@pytest.mark.parametrize("fault", [{"drop": True}, {"status": 503}, {"error": "internal_error"}, {"status": 200}])
async def test_a_post_with_an_unknown_outcome_is_sent_only_once(chat, slack, fault):
    slack.fail("chat.postMessage", done=True, **fault)
    with pytest.raises(OutcomeUnknown):
        await chat.post(PLACE, CARD, "key")
    assert slack.count("chat.postMessage") == len(slack.posts) == 1


async def test_an_announcement_notifies_with_the_headlines_and_shows_none(chat, slack):
    await chat.announce(PLACE, COMPACT)
    (post,) = slack.posts_in()
    assert (post.text, post.body["text"]) == ("*Today* follows.", "Rates &amp; bonds")


async def test_where_editing_is_forbidden_a_digest_is_posted_by_itself_and_only_once(chat, slack):
    announcement = await chat.announce(PLACE, COMPACT)
    slack.fail("chat.update", times=2, error="edit_window_closed")
    assert "Rates" in slack.posts[CHANNEL, await chat.rewrite(PLACE, announcement, COMPACT, "key")].text
    slack.fail("chat.postMessage", drop=True)
    with pytest.raises(Refused):
        await chat.rewrite(PLACE, announcement, COMPACT, "key")


async def test_a_rate_limit_is_honoured_for_its_channel_only(chat, slack):
    slack.channels["C0OTHER"] = Channel()
    slack.fail("chat.postMessage", status=429, retry_after=30)
    for _ in range(2):
        with pytest.raises(NotSent) as raised:
            await chat.post(PLACE, CARD, "key")
        assert 25 < raised.value.retry_after <= 30
    assert slack.count("chat.postMessage") == 1
    assert await chat.post(Place("slack", TEAM, "C0OTHER"), CARD, "key")


@pytest.mark.parametrize(("interval", "limited"), [(1 / 50, False), (0, True)])
async def test_pacing_keeps_a_digest_under_the_channels_limit(listener, interval, limited):
    async with SlackServer(speed=50 if not limited else 1) as slack:
        chat = SlackChat(slack.settings(slack_post_interval=interval), listener)
        async with running(chat.run()):
            await until(lambda: listener.connections)
            await asyncio.gather(*(chat.post(PLACE, CARD, "key") for _ in range(10)), return_exceptions=True)
    assert bool(slack.rate_limited) == limited
    assert len(slack.posts) == (5 if limited else 10)


@pytest.mark.parametrize(
    ("channel", "fix"),
    [
        (Channel(is_member=False), "/invite"),
        (Channel(is_member=False, is_private=True), "/invite"),
        (Channel(is_archived=True), "Unarchive"),
        (Channel(is_read_only=True), "admin"),
    ],
)
async def test_a_channel_that_takes_no_posts_is_refused_with_the_fix(chat, slack, channel, fix):
    slack.channels[CHANNEL] = channel
    for attempt in (chat.check_channel(PLACE), chat.post(PLACE, CARD, "key")):
        with pytest.raises(Refused, match=fix) as raised:
            await attempt
        assert raised.value.scope == "channel"


async def test_checking_a_channel_posts_nothing_and_needs_the_reaction_scopes(chat, slack):
    slack.channels[CHANNEL].is_private = True
    await chat.check_channel(PLACE)
    assert not slack.posts
    slack.scopes.remove("reactions:read")
    with pytest.raises(Refused, match=r"reactions:read.*reinstall"):
        await chat.check_channel(PLACE)


async def test_a_direct_or_group_message_is_no_place_for_a_desk(chat, slack):
    slack.fail("conversations.info", error="missing_scope")
    for conversation in ("D0DIRECT", "C0GROUP"):
        with pytest.raises(Refused, match="direct message"):
            await chat.check_channel(Place("slack", TEAM, conversation))


async def test_a_post_whose_file_fails_is_not_worth_another_try(chat, slack):
    chart = Message([["Watchlist"]], [Attachment("chart.png", b"image")])
    await chat.post(PLACE, chart, "first")
    assert slack.files_in(CHANNEL) == {"chart.png": b"image"}
    slack.fail("files.getUploadURLExternal", status=429)
    with pytest.raises(OutcomeUnknown, match="without its file"):
        await chat.post(PLACE, chart, "second")


async def test_an_editor_is_told_directly(chat, slack):
    await chat.tell(PLACE, ADMIN, say("Delivery failed."))
    assert [post.text for post in slack.direct_messages(ADMIN)] == ["Delivery failed."]


async def test_seeding_twice_is_harmless(chat, story):
    for emoji in ("👍", "👍", "👎", "❤", ":partyparrot:"):
        await chat.add_reaction(PLACE, story.ts, emoji)
    assert story.reactions == {"+1": [BOT], "-1": [BOT], "heart": [BOT], "partyparrot": [BOT]}


async def test_reactions_arrive_in_unicode_with_slacks_own_time(slack, listener, story):
    await slack.react(story, "+1", user=BOT)
    event = await slack.react(story, "+1::skin-tone-3")
    await slack.event(event | {"item": {"type": "file", "file": "F1"}})
    await slack.event(event, retry_attempt=1)
    await slack.react(story, "+1::skin-tone-3", added=False)

    await until(lambda: len(listener.reactions) == 3)
    added, repeated, removed = listener.reactions
    at = datetime.fromtimestamp(float(event["event_ts"]), UTC)
    assert added == repeated == Reaction(PLACE, story.ts, MEMBER, "👍🏼", True, at, on_own_post=True)
    assert not removed.added
    assert removed.at > at


async def test_reading_back_merges_aliases_drops_the_bot_and_marks_partial_lists(chat, slack, story):
    slack.listed_reactors = 2
    story.reactions = {"+1": [BOT, "U1"], "thumbsup": ["U2"], "-1": [BOT], "fire": ["U1", "U2", "U3"]}
    expected = ReactionsNow({"👍": {"U1", "U2"}, "🔥": {"U1", "U2"}}, frozenset({"🔥"}))
    assert await chat.read_reactions(PLACE, story.ts) == expected


async def test_reading_back_tells_a_deleted_message_from_a_bare_one(chat, slack, story):
    assert await chat.read_reactions(PLACE, story.ts) == ReactionsNow({})
    slack.delete(story)
    assert await chat.read_reactions(PLACE, story.ts) is None


async def test_reading_back_is_paced_under_slacks_limit(listener):
    async with SlackServer(speed=100) as slack:
        chat = SlackChat(slack.settings(), listener)
        async with running(chat.run()):
            await until(lambda: listener.connections)
            story = await chat.post(PLACE, CARD, "key")
            started = time.monotonic()
            await asyncio.gather(*(chat.read_reactions(PLACE, story) for _ in range(51)))
    assert time.monotonic() - started >= 60 / slack.speed
    assert not slack.rate_limited


async def test_a_story_is_known_again_by_its_key(chat, story):
    ours, twin = (UnconfirmedPost(1, PLACE, CARD, key, None, datetime.now(UTC)) for key in ("key", "another"))
    assert await chat.identify_post(PLACE, story.ts, [twin, ours]) == ours
    assert await chat.identify_post(PLACE, story.ts, [twin]) is None


async def test_a_reaction_to_a_members_message_is_not_marked_as_on_our_own(slack, listener, story):
    story.author = ADMIN
    await slack.react(story)
    (reaction,) = await until(lambda: listener.reactions)
    assert not reaction.on_own_post


async def test_a_refused_file_points_to_no_page_that_does_not_exist(chat, slack):
    slack.fail("files.getUploadURLExternal", error="file_type_not_allowed")
    with pytest.raises(Refused, match=r"refused the file \(file_type_not_allowed\)\.$"):
        await chat.tell(PLACE, ADMIN, Message([["Export"]], [Attachment("votes.csv", b"votes")]))
