import pytest

from core.store.desk import desks, steering
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, headlines

WAR = "What the war in Ukraine means for grain"
PIE = "A moon pie recipe for a picnic"


@pytest.fixture
async def desk(stored):
    await stored.say(f"add {stored.feed([*SPACE, WAR], 'space')} {stored.feed([*FOOD[:2], PIE], 'food')}")
    await stored.say("set size 20")
    return stored


async def missing(desk, place=HERE):
    preview = await desk.say("preview", place=place)
    return [headline for headline in (*SPACE, WAR, *FOOD[:2], PIE) if headline not in preview]


async def test_an_asterisk_is_refused_and_one_that_was_stored_does_no_harm(desk):
    for line in ("mute *", 'mute "*"', "mute moon, **"):
        assert "asterisk" in await desk.say(line)
    desk.db.write_now(steering.mute, desk.db.read_now(desks.find, HERE).id, "")
    assert "nothing" in await desk.say("mute")
    assert len(headlines(await desk.wait(hours=2))) == 12


async def test_a_mute_in_one_source_leaves_the_others_and_other_desks(desk):
    await desk.say(f"add {desk.feed([], 'space')} {desk.feed([], 'food')}", place=ELSEWHERE)
    await desk.say("set size 20", place=ELSEWHERE)
    assert "“moon” in Space (127.0.0.1) alone. That would have hidden 2 stories" in await desk.say("mute moon in space")
    assert await missing(desk) == [SPACE[4], SPACE[6]] and await missing(desk, ELSEWHERE) == []
    assert "/newsdesk unmute moon in Space" in await desk.say(f"why {desk.link(SPACE[4])}")
    await desk.say("unmute moon in Space")
    assert await missing(desk) == []


async def test_only_keeps_a_sources_stories_with_any_of_the_words(desk):
    await desk.say("only bread in Food")
    assert "with “bread” or “chicken”. That would have hidden 1 story" in await desk.say("only chicken from 2")
    assert await missing(desk) == [PIE]
    assert "all but “bread” in Food" in await desk.say("mute")
    assert "no such source" in await desk.say("only bread in Drink")
    await desk.say("unmute Food")
    assert await missing(desk) == []


async def test_a_filtered_story_still_comes_by_another_source(desk):
    await desk.say("mute moon in Food")
    await desk.say(f"add {desk.feed([PIE], 'picnics')}")
    assert await missing(desk) == []
    await desk.say("remove Food")
    assert "nothing" in await desk.say("mute")


async def test_in_is_part_of_the_phrase_unless_a_source_follows(desk):
    await desk.say("rename Food to Ukraine Daily")
    assert "Muted “war in ukraine”. That would have hidden 1 story" in await desk.say("mute war in Ukraine")
    assert "Muted “1 in 2”." in await desk.say("mute 1 in 2")
    assert "Muted “lost in space”." in await desk.say('mute "lost in space"')
    assert "no such source" in await desk.say("mute moon in: Drink")
    assert await missing(desk) == [WAR]


async def test_a_sources_title_is_not_muted_as_a_phrase_unless_quoted(desk):
    text = await desk.say("mute space")
    assert "/newsdesk remove 1" in text and "/newsdesk mute <words> in 1" in text and await missing(desk) == []
    await desk.say('mute "space", astro*')
    assert await missing(desk) == SPACE[2:4]


async def test_a_source_may_be_named_after_on(desk):
    assert "in Food (127.0.0.1) alone" in await desk.say("mute moon on Food")
    assert "Muted “war on drugs”. " in await desk.say("mute war on drugs")
    assert await missing(desk) == [PIE]
