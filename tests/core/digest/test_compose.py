from datetime import timedelta

import pytest

from core.sources.updates import LONGEST_BACK_OFF, retry_in
from tests.support.office import ELSEWHERE, FOOD, SPACE, cards, headlines
from tests.support.web import rss


async def test_one_digest_comes_at_the_desks_time_and_a_restart_brings_no_second(stored):
    await stored.say(f"add {stored.feed(SPACE[:3])}")
    assert await stored.wait(hours=1, minutes=59) == []
    posted = await stored.wait(minutes=1)
    assert "Monday 4 January: 3 of 3 new stories" in posted[0].text and "train this desk" in posted[0].text
    assert sorted(headlines(posted)) == sorted(SPACE[:3])
    assert all(stored.chat.seeded[card.id] == ["👍", "👎"] for card in cards(posted))
    await stored.restart()
    await stored.say("schedule 09:00")
    assert await stored.wait(hours=5) == []


async def test_downtime_is_caught_up_once_with_fresh_stories_and_the_missed_days_named(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    await stored.wait(hours=2)
    stored.now += timedelta(days=3, hours=6)
    stored.feed(FOOD[:2])
    await stored.restart()
    posted = await stored.wait()
    assert "missed on Tuesday 5 January and Wednesday 6 January" in posted[0].text
    assert sorted(headlines(posted)) == sorted(FOOD[:2])
    assert await stored.wait(hours=1) == []


async def test_monday_has_the_weekend(office):
    await office.say(f"add {office.feed([])}")
    await office.say("schedule weekdays")
    await office.wait(days=4, hours=2)
    for headline in SPACE[:2]:
        office.feed([headline])
        assert await office.wait(days=1) == []
    posted = await office.wait(days=1)
    assert sorted(headlines(posted)) == sorted(SPACE[:2]) and "missed" not in posted[0].text


async def test_an_empty_day_is_one_line(office):
    await office.say(f"add {office.feed([])}")
    assert [sent.text for sent in await office.wait(hours=2)] == ["Newsdesk, Monday 4 January: no new stories today."]


async def test_a_pause_posts_nothing_and_misses_nothing(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    assert "paused" in await office.say("pause")
    assert await office.wait(days=2, hours=5) == []
    assert "Thursday 7 January at 08:00" in await office.say("resume")
    posted = await office.wait(days=1)
    assert headlines(posted) == SPACE[:1] and "missed" not in posted[0].text


@pytest.mark.parametrize(
    ("feed", "headline", "link", "days"),
    [
        ("wire", SPACE[0], "https://sky.example/galaxy", 20),
        ("wire", "Telescope spots most distant galaxy ever seen", "https://sky.example/galaxy", 1),
        ("other", "You will not believe how far this is", "http://www.sky.example/galaxy?utm_medium=rss", 1),
        ("other", SPACE[0], "https://copy.example/1", 1),
        ("other", SPACE[0], "https://sky.example/galaxy", 200),
    ],
    ids=["re-dated", "edited", "another feed and spelling", "another link", "after pruning"],
)
async def test_a_desk_never_sees_a_story_twice(office, feed, headline, link, days):
    await office.say(f"add {office.feed([(SPACE[0], 'https://sky.example/galaxy', office.now)])}")
    await office.say(f"add {office.feed([], 'other')}")
    assert headlines(await office.wait(hours=2)) == SPACE[:1]
    office.now += timedelta(days=days)
    await office.newsroom.tidy()
    office.feed([(headline, link, office.now), FOOD[0]], feed, keep=False)
    assert headlines(await office.wait()) == FOOD[:1]


async def test_a_reused_link_and_the_same_words_weeks_later_are_news(office):
    await office.say(f"add {office.feed([(SPACE[0], 'https://a.example/today', office.now), SPACE[1]])}")
    await office.wait(hours=2)
    office.now += timedelta(weeks=3)
    office.feed([(FOOD[0], "https://a.example/today", office.now), (SPACE[1], "https://b.example/2", office.now)])
    assert sorted(headlines(await office.wait())) == sorted([FOOD[0], SPACE[1]])


async def test_one_event_is_one_entry_that_names_only_the_desks_own_sources(stored):
    for name in ("first", "second"):
        await stored.say(f"add {stored.feed([(SPACE[0], f'https://{name}.example/1', stored.now)], name)}")
    await stored.say(
        f"add {stored.feed([(SPACE[0], 'https://first.example/1', stored.now)], 'private')}", place=ELSEWHERE
    )
    ours, theirs = sorted(cards(await stored.wait(hours=2)), key=lambda sent: sent.place.channel)
    assert "also in" in ours.text and "second.example" in ours.text and "Private" not in ours.text
    assert "also in" not in theirs.text and "First" not in theirs.text


async def test_a_source_is_fetched_once_however_many_desks_follow_it(stored):
    address = stored.feed(SPACE[:1])
    await stored.say(f"add {address}")
    await stored.say(f"add {address}", place=ELSEWHERE)
    before = stored.site.hits("/wire")
    assert headlines(await stored.wait(hours=2)) == SPACE[:1] * 2
    assert stored.site.hits("/wire") == before + 1


async def test_a_failing_source_is_named_once_never_looks_quiet_and_comes_back(office):
    await office.say(f"add {office.feed([], 'flaky')}?key=s3cret")
    await office.say(f"add {office.feed(SPACE[:1])}")
    office.site.serve("/flaky", "", status=500)
    await office.wait(hours=1)
    first = (await office.wait(hours=1))[0].text
    assert "Flaky (127.0.0.1) is failing" in first and "s3cret" not in first
    office.feed(SPACE[1:2])
    assert "Flaky" not in (await office.wait(days=1))[0].text
    assert "Flaky" in (await office.wait(days=1))[0].text  # an empty digest
    office.feed(FOOD[:1], "flaky")
    assert headlines(await office.wait(days=1)) == FOOD[:1]


async def test_a_stale_source_is_named(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    assert "Wire (127.0.0.1) is stale: nothing new for 31 days" in (await office.wait(days=31, hours=2))[0].text


async def test_a_hung_server_holds_up_no_other_source(office):
    await office.say(f"add {office.feed([], 'hung')}")
    await office.say(f"add {office.feed([])}")
    office.site.hang("/hung")
    office.web.deadline = 1.0
    office.feed(SPACE[:1])
    assert headlines(await office.wait(hours=2)) == SPACE[:1]


async def test_retry_after_is_honoured(office):
    await office.say(f"add {office.feed([])}")
    office.site.serve("/wire", "", status=429, headers={"Retry-After": "36000"})
    await office.wait(hours=1)
    asked = office.site.hits("/wire")
    await office.wait(hours=9)
    assert office.site.hits("/wire") == asked
    await office.wait(hours=1)
    assert office.site.hits("/wire") == asked + 1


def test_backing_off_never_gives_up():
    waits = [retry_in(failures) for failures in (1, 2, 3, 100_000)]
    assert waits == sorted(set(waits)) and waits[-1] == LONGEST_BACK_OFF


async def test_size_and_threading_follow_the_desks_settings(office):
    await office.say(f"add {office.feed(SPACE)}")
    await office.say("set size 3")
    await office.say("set thread on")
    header, *stories = await office.wait(hours=2)
    assert header.thread is None and [sent.thread for sent in stories] == [header.id] * 3


async def test_removal_suspends_a_desk_and_seven_days_erase_it(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    await stored.newsroom.removed("fake", "team")
    assert await stored.wait(days=6, hours=2) == []
    await stored.newsroom.tidy()
    await stored.newsroom.joined("fake", "team")
    await stored.react(cards(await stored.wait())[0])
    await stored.newsroom.connected("fake", [])
    stored.now += timedelta(days=7, seconds=1)
    await stored.newsroom.tidy()
    assert "no desk yet" in await stored.say("sources")
    # Only the records of the scorer and of the clock are left.
    assert [table for table, rows in stored.row_counts().items() if rows] == ["key_checks", "jobs"]


@pytest.mark.parametrize("linked", [True, False])
async def test_an_item_whose_authors_come_to_be_read_otherwise_is_not_posted_again(office, linked):
    feed = rss([(SPACE[0], office.link(SPACE[0]) if linked else "", office.now)])

    def signed(byline):
        return office.site.serve("/wire", feed.replace("</item>", f"<author>{byline}</author></item>"))

    await office.say(f"add {signed('Berg, Tor, Ito, Ken')}")
    assert headlines(await office.wait(hours=2)) == SPACE[:1]
    signed("Berg, Tor; Ito, Ken")
    assert not headlines(await office.wait(days=1))
    assert office.row_counts()["stories"] == 1
