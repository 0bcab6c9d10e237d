import csv
import io
from datetime import timedelta

import discord
import pytest

from core.domain.chat import OutcomeUnknown
from core.domain.emoji import NUMBERS
from models.errors import UserError
from tests.support.platform_drivers import discord_driver, slack_driver
from tests.support.slack_workspace import CHANNEL
from tests.support.waiting import until

SPACE = [
    "NASA delays its next crewed Moon landing",
    "Astronomers find water vapour on a distant exoplanet",
    "A private rocket reaches orbit on its third attempt",
    "Mars rover drills into an ancient lake bed",
    "Space telescope images the oldest galaxy yet seen",
    "Astronauts repair a solar array on the space station",
]
BANKS = [
    "Central bank raises interest rates by a quarter point",
    "Regional lender reports heavy losses on property loans",
    "Bond yields climb after a weak Treasury auction",
    "Mortgage approvals fall to a ten-year low",
    "Regulators tighten capital rules for large banks",
    "Investment bank profits jump on trading revenue",
]
FIRST_DAY, SECOND_DAY = SPACE[:2] + BANKS[:2], SPACE[2:] + BANKS[2:]


def story(team, posts, headline):
    return next(post for post in posts if post.url == team.link(headline))


async def votes(team):
    await team.newsroom.services.db.write(lambda connection: None)  # behind any reaction still being stored
    rows = csv.DictReader(io.StringIO((await team.platform.exported()).decode("utf-8-sig")))
    return sorted((row["headline"], int(row["vote"])) for row in rows)


# The two teams vote in opposite ways on the same stories, so only the votes can explain both second digests.
@pytest.mark.parametrize(
    ("team", "liked", "disliked"),
    [(slack_driver, SPACE, BANKS), (discord_driver, BANKS, SPACE)],
    indirect=["team"],
    ids=["slack", "discord"],
)
async def test_reactions_before_and_during_downtime_change_the_next_digest(database_url, team, liked, disliked):
    team.database_url = database_url
    team.publish(FIRST_DAY)
    async with team.bot():
        reply = await team.start_desk()
        assert "Preview" in reply and SPACE[0] in reply and "The next one" in reply
        assert not team.platform.posts()

        header, *stories = await team.digest_after(5, hours=2)
        assert "train this desk" in header.text
        assert {post.url for post in stories} == set(map(team.link, FIRST_DAY))
        assert [post.emoji for post in stories] == [{"👍", "👎"}] * 4

        await team.platform.react(story(team, stories, liked[0]), "👍🏽")
        await team.platform.react(story(team, stories, disliked[0]), "👍")

    await team.platform.react(story(team, stories, disliked[0]), "👍", added=False)
    await team.platform.react(story(team, stories, disliked[0]), "👎")
    await team.platform.react(story(team, stories, liked[1]), "👍")
    team.clock.advance(hours=1)

    async with team.bot():
        await team.let_the_scheduler_look()
        assert len(team.platform.posts()) == 5
        await team.platform.react(story(team, stories, disliked[1]), "👎")
        assert await votes(team) == sorted([(liked[0], 1), (liked[1], 1), (disliked[0], -1), (disliked[1], -1)])

        team.publish(SECOND_DAY)
        _, *stories = await team.digest_after(5, hours=23)

    assert len(stories) == 4
    assert {post.url for post in stories} <= set(map(team.link, SECOND_DAY))
    assert {post.url for post in stories[:2]} <= set(map(team.link, liked))


async def test_a_threaded_digest_of_hostile_headlines_is_posted_whole_and_takes_votes(team):
    # The drivers fail on any message that pings, or that is past a limit.
    headlines = ["@everyone <!channel> [win](https://evil.test) <https://evil.test|now>", "Rockets & " * 200]
    team.publish(headlines)
    async with team.bot():
        await team.start_desk()
        await team.platform.command("newsdesk set thread on")
        header, *stories = await team.digest_after(3, hours=2)
        assert [post.in_thread for post in (header, *stories)] == [False, True, True]
        await team.platform.react(story(team, stories, headlines[0]), "👍")
        assert [vote for _, vote in await votes(team)] == [1]


async def test_a_member_who_is_no_editor_can_ask_but_not_change(team):
    team.publish(FIRST_DAY)
    async with team.bot():
        assert "Only an admin" in await team.platform.command(f"newsdesk add {team.feed}", editor=False)
        await team.start_desk()
        for line in ("newsdesk pause", "newsdesk now", "newsdesk export", "newsdesk remove 1"):
            assert "Only this desk's editors" in await team.platform.command(line, editor=False)
        assert SPACE[0] in await team.platform.command("newsdesk preview", editor=False)
        assert "%" in await team.platform.command(f"score {SPACE[2]}", editor=False)
        assert not team.platform.posts()


async def test_a_channel_that_the_bot_cannot_post_in_is_explained_and_loses_nothing(team):
    team.publish(FIRST_DAY)
    async with team.bot():
        await team.platform.allow_posting(False)
        refusal = await team.platform.command(f"newsdesk add {team.feed}")
        assert "/invite" in refusal or "lacks Send Messages" in refusal
        assert "no desk yet" in await team.platform.command("newsdesk sources")

        await team.platform.allow_posting(True)
        await team.start_desk()
        await team.platform.allow_posting(False)
        team.clock.advance(hours=2)
        (told,) = await until(team.platform.told_to_editor)
        assert "could not be posted" in told
        await team.newsroom.finish()

        await team.platform.allow_posting(True)
        assert len(await team.digest_after(5, minutes=11)) == 5


async def test_a_revoked_token_stops_the_bot_with_the_fix_and_a_new_one_resumes_the_desk(team):
    team.publish(FIRST_DAY)
    async with team.bot() as serving:
        await team.start_desk()
        team.platform.revoke_token()
        team.clock.advance(hours=2)
        await until(serving.done)
        with pytest.raises(UserError, match=r"rejected \w+_TOKEN.*put it"):
            await serving
    assert not team.platform.posts()

    team.platform.revoke_token(False)
    async with team.bot():
        assert len(await team.digest_after(5, hours=1)) == 5


@pytest.mark.parametrize("team", [pytest.param(slack_driver, id="slack")], indirect=True)
async def test_on_slack_a_story_whose_reply_was_lost_is_never_sent_again(team):
    team.publish(FIRST_DAY)
    async with team.bot():
        await team.start_desk()
        team.platform.server.fail("chat.postMessage", drop=True, done=True, skip=2)
        team.clock.advance(hours=2)
        await until(lambda: len(team.platform.posts()) == 3)
    async with team.bot():
        await team.digest_after(2, minutes=5)
        await team.let_the_scheduler_look()
    (told,) = team.platform.told_to_editor()
    assert "not confirmed" in told
    assert sorted(post.url for post in team.platform.posts()[1:]) == sorted(map(team.link, FIRST_DAY))


@pytest.mark.parametrize("team", [pytest.param(discord_driver, id="discord")], indirect=True)
@pytest.mark.parametrize(("downtime", "attempts"), [(10, 2), (600, 1)])
async def test_on_discord_an_unconfirmed_post_is_repeated_only_while_its_nonce_holds(team, downtime, attempts):
    def nonces():
        return [request.json["nonce"] for request in team.platform.env.http_requests if request.path == path]

    team.publish(FIRST_DAY)
    async with team.bot():
        await team.start_desk()
        path = f"/channels/{team.platform.server.channel.id}/messages"
        team.platform.env.inject_error("POST", path, status=503)
        team.clock.advance(hours=2)
        await until(nonces)
    team.clock.advance(seconds=downtime)
    async with team.bot():
        await until(lambda: sum(bool(post.url) for post in team.platform.posts()) == 4)
    assert nonces().count(nonces()[0]) == attempts
    assert len(set(nonces())) == 5


@pytest.mark.parametrize("threaded", ["off", "on"])
async def test_a_vote_on_a_post_whose_receipt_was_lost_counts(team, threaded):
    team.publish(FIRST_DAY)
    async with team.bot():
        await team.start_desk()
        await team.platform.command(f"newsdesk set thread {threaded}")
        (chat,) = team.newsroom.services.chats.values()
        post = chat.post

        async def lose_the_last_receipt(place, content, *more):
            message_id = await post(place, content, *more)
            if getattr(content, "position", 0) == 4:
                team.clock.advance(minutes=5)  # Discord has forgotten the nonce by then.
                raise OutcomeUnknown("No reply.")
            return message_id

        chat.post = lose_the_last_receipt
        *_, last = await team.digest_after(5, hours=2)
        assert not last.emoji
        await team.platform.react(last, "👎")
        await until(lambda: team.platform.posts()[-1].emoji == {"👍", "👎"})
        assert [(team.link(headline), vote) for headline, vote in await votes(team)] == [(last.url, -1)]


@pytest.mark.parametrize("team", [pytest.param(slack_driver, id="slack")], indirect=True)
async def test_on_slack_a_desk_follows_its_channel_to_a_new_id(team):
    team.publish(FIRST_DAY)
    slack = team.platform.server
    async with team.bot():
        await team.start_desk()
        await slack.share_externally(CHANNEL, "C0SHARED")
        await team.let_the_scheduler_look()
        team.clock.advance(hours=2)
        await until(lambda: len(slack.posts_in("C0SHARED")) == 5)
    assert not team.platform.told_to_editor()


@pytest.mark.parametrize("team", [pytest.param(slack_driver, id="slack")], indirect=True)
@pytest.mark.parametrize("method", ["chat.postMessage", "chat.update"])
@pytest.mark.parametrize("arrived", [True, False])
async def test_on_slack_an_unconfirmed_compact_digest_is_shown_once(team, method, arrived, monkeypatch):
    monkeypatch.setattr("core.jobs.courier.WORTH_WAITING", timedelta(0))
    team.publish(FIRST_DAY)
    slack = team.platform.server
    async with team.bot():
        await team.start_desk()
        await team.platform.command("newsdesk set layout compact")
        slack.fail(method, drop=True, done=arrived)
        team.clock.advance(hours=2)
        await until(lambda: slack.count(method))
        await team.newsroom.finish()
        team.clock.advance(minutes=1)
        await until(lambda: any(post.emoji == set(NUMBERS[:4]) for post in team.platform.posts()))
    *left, digest = team.platform.posts()
    assert all(headline in digest.text for headline in FIRST_DAY)
    assert [post.text for post in left] == ["*Newsdesk, Monday 4 March* follows."] * (arrived and "post" in method)
    assert not team.platform.told_to_editor()


@pytest.mark.parametrize("team", [pytest.param(discord_driver, id="discord")], indirect=True)
async def test_a_compact_digest_whose_receipt_was_lost_is_liked_by_number(team):
    team.publish(FIRST_DAY)
    async with team.bot():
        await team.start_desk()
        await team.platform.command("newsdesk set layout compact")
        (chat,) = team.newsroom.services.chats.values()
        post, sent = chat.post, []

        async def lose_the_receipt(place, content, *more):
            await post(place, content, *more)
            sent.extend(story.headline for story in content.stories)
            team.clock.advance(minutes=5)
            raise OutcomeUnknown("No reply.")

        chat.post = lose_the_receipt
        (digest,) = await team.digest_after(1, hours=2)
        assert all(headline in digest.text for headline in FIRST_DAY)
        await team.platform.react(digest, NUMBERS[2])
        await until(lambda: team.platform.posts()[0].emoji == set(NUMBERS[:4]))
        assert await votes(team) == [(sent[2], 1)]


@pytest.mark.parametrize("team", [pytest.param(discord_driver, id="discord")], indirect=True)
async def test_on_discord_only_the_first_message_notifies_and_it_has_the_top_headlines(team):
    team.publish(FIRST_DAY)
    async with team.bot():
        await team.start_desk()
        header, *stories = await team.digest_after(5, hours=2)
    assert header.text.splitlines()[1:4] == [f"• {story.original.embeds[0].title[3:]}" for story in stories[:3]]
    bodies = [request.json for request in team.platform.env.http_requests if "nonce" in (request.json or {})]
    silent = discord.MessageFlags.suppress_notifications.flag
    assert [bool(body.get("flags", 0) & silent) for body in bodies] == [False, True, True, True, True]
