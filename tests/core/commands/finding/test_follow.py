import asyncio
from datetime import timedelta

import pytest

from bot.backup import back_up, restore
from core.domain.chat import NotSent, OutcomeUnknown, Refused
from tests.support.office import ELSEWHERE, FOOD, SPACE

DEAL = "Veltrix agrees to buy rival Norasemi for $40 billion"
PLANT = "Fire halts production at a Veltrix plant in Ohio"


async def messages(office, **time):
    """Returns the direct messages that follow whatever is posted after so long."""
    await office.wait(**time)
    await office.wait(seconds=1)
    told, office.chat.told = office.chat.told, []
    return told


async def following(office, what="Veltrix", stories=(DEAL, *FOOD[:2])):
    await office.say(f"add {office.feed(list(stories))}")
    return await office.say(f"follow {what}", "ann")


async def test_a_follower_hears_after_the_digest_once_a_day_and_never_of_nothing(stored):
    assert "store your member id" in await following(stored)
    assert not await messages(stored, hours=1)
    [(member, text)] = await messages(stored, hours=1)
    assert member == "ann" and DEAL in text and FOOD[0] not in text

    stored.feed([PLANT, (DEAL, "https://latecomer.example/deal", stored.now)])
    await stored.wait(hours=1)
    await stored.say("follow Ohio", "ann")
    await stored.say("now")
    await stored.restart()
    assert not await messages(stored, minutes=1) + await messages(stored, hours=16)
    [(_, text)] = await messages(stored, hours=7)
    assert text.count(PLANT) == 1 and DEAL not in text
    assert not await messages(stored, days=1)


async def test_a_story_that_a_second_source_brings_later_is_not_sent_again(office):
    await following(office, stories=[DEAL])
    await office.say(f"add {office.feed([], 'mirror')}")
    assert await messages(office, hours=2)
    office.feed([DEAL], "mirror")
    assert not await messages(office, hours=1) + await messages(office, days=1)
    assert office.row_counts()["stories"] == 1 and office.row_counts()["shares"] == 2


async def test_a_topic_matches_by_meaning_and_five_are_sent_at_most(office):
    await following(office, "space exploration, astronomy, bread baking", SPACE + FOOD[:2])
    [(_, text)] = await messages(office, hours=2)
    assert text.count("•") == 5 and FOOD[0] in text and FOOD[1] not in text


async def test_an_author_matches_the_byline_and_a_name_no_other_sense(office):
    item = "<item><title>{}</title><link>{}</link><dc:creator>{}</dc:creator></item>"
    bylines = {SPACE[0]: "Mira J. Okafor", SPACE[1]: "Mira Lund", "Ten tricks for shell scripts": "Jon Okafor"}
    items = "".join(item.format(headline, office.link(headline), by) for headline, by in bylines.items())
    feed = f'<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>{items}</channel></rss>'
    await office.say(f"add {office.site.serve('/bylines', feed)}")
    await office.say("follow papers by Mira Okafor, Shell", "ann")
    [(_, text)] = await messages(office, hours=2)
    assert text.count("•") == 1 and SPACE[0] in text


async def test_shares_mutes_and_other_desks_never_reach_a_follower(office):
    await following(office, stories=[PLANT])
    await office.say("mute fire")
    await office.say(f"add {office.feed([DEAL], 'theirs')}", place=ELSEWHERE)
    page = office.site.serve("/page", f"<title>{DEAL}</title>", content_type="text/html")
    assert "in the pool" in await office.say(f"share {page}", "bob")
    assert not await messages(office, hours=2)


@pytest.mark.parametrize("fault", [OutcomeUnknown("Lost."), asyncio.CancelledError()], ids=["lost", "killed"])
async def test_a_message_that_may_have_gone_out_is_not_sent_again(office, fault):
    await following(office)
    office.chat.tell_faults = [fault]
    await messages(office, hours=2)
    await office.restart()
    assert not office.chat.tell_faults and not await messages(office, minutes=5)


async def test_a_message_that_was_certainly_not_sent_is_tried_again(office):
    await following(office)
    office.chat.tell_faults = [NotSent("Slow down.")]
    assert not await messages(office, hours=2)
    assert len(await messages(office, minutes=2)) == 1


@pytest.mark.parametrize("cause", ["left", "closed", "forget me", "unfollow all", "unfollow VELTRIX"])
async def test_following_ends_and_the_id_is_erased(office, cause):
    await following(office)
    if cause == "left":
        office.chat.outsiders.add("ann")
    elif cause == "closed":
        office.chat.tell_faults = [Refused("They take no messages.", "member")]
    else:
        await office.say(cause, "ann")
    assert not await messages(office, hours=2) and office.row_counts()["follows"] == 0


async def test_a_fault_of_the_app_loses_no_follow_and_no_story(office):
    await following(office)
    office.chat.tell_faults = [Refused("The Messages tab is off.")]
    assert not await messages(office, hours=2) + await messages(office, minutes=5)
    [(_, text)] = await messages(office, days=1)
    assert DEAL in text


async def test_follows_are_private_limited_and_no_way_to_add_a_source(office):
    await following(office, ", ".join(f"topic{n}" for n in range(9)))
    assert "Nothing changed" in await office.say("follow rust, Node.js", "ann")
    assert "“Node.js”" in await office.say("follow Node.js, TOPIC1", "ann")
    assert "You follow nothing" in await office.say("follow", "bob")
    assert "do not follow “rust”" in await office.say("unfollow topic1, rust", "ann")
    assert not (await office.reply("follow --public", "ann")).public
    for source in ("https://example.com/feed.xml", "example.com", "r/rust", "@ann.bsky.social"):
        assert "/newsdesk add" in await office.say(f"follow {source}", "bob")
    assert office.row_counts()["follows"] == 10


async def test_and_parts_two_names_but_not_a_topic(office):
    reply = await following(office, 'Veltrix and Norasemi, oil and gas, "Ernst and Young"')
    assert "“Ernst and Young”, “Norasemi”, “oil and gas” and “Veltrix”" in reply


async def test_a_restore_keeps_what_members_follow_now_and_repeats_no_message(stored, tmp_path):
    await following(stored)
    await stored.say("follow Veltrix", "bob")
    back_up(stored.settings, tmp_path / "backup.zip")
    await stored.say("unfollow all", "bob")
    assert len(await messages(stored, hours=2)) == 1
    restore(stored.settings, tmp_path / "backup.zip", stored.now)
    assert not await messages(stored, minutes=5)
    assert "Veltrix" in await stored.say("follow", "ann") and "nothing" in await stored.say("follow", "bob")


async def test_a_clock_that_was_far_ahead_does_not_silence_a_follower(office):
    office.now += timedelta(days=30)
    await following(office)
    assert await messages(office, hours=2)
    await office.wait(days=-30)
    office.now += timedelta(hours=1)
    office.feed([PLANT])
    [(_, text)] = await messages(office, days=1)
    assert PLANT in text


async def test_a_few_words_end_the_one_follow_that_they_fit(office):
    await following(office, "Ada Veltrix, solar power, wind power, all clear")
    assert "nothing changed" in await office.say("unfollow power", "ann")
    assert await office.say("unfollow veltrix, wind", "ann") == "You follow “all clear” and “solar power” here."
    assert "You follow nothing" in await office.say("unfollow all", "ann")
