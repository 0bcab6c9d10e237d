import pytest

from bot.backup import back_up, restore
from core.domain.chat import NotSent, OutcomeUnknown, Reaction
from core.domain.emoji import NUMBERS
from tests.support.office import FOOD, HERE, SPACE, cards

ONE, TWO, THREE = NUMBERS[:3]


async def open_desk(office, headlines):
    await office.say(f"add {office.feed(headlines)}")
    await office.say("set layout compact")
    return office


def listed(sent):
    return [story.headline for story in sent.content.stories]


@pytest.fixture
async def desk(stored):
    return await open_desk(stored, SPACE[:3])


async def test_ten_stories_at_most_come_in_one_message_with_their_numbers(office):
    await open_desk(office, SPACE + FOOD)
    await office.say("set size 20")
    await office.say("set thread on")
    [sent] = await office.wait(hours=2)
    assert len(listed(sent)) == 10 and office.chat.seeded[sent.id] == list(NUMBERS)
    assert "no. 7" in await office.say("why 7") and listed(sent)[6] in await office.say("why 7")
    await office.say("now")
    [later] = await office.wait()
    assert not set(listed(later)) & set(listed(sent))


async def test_a_number_likes_its_own_story_and_nothing_else_counts(desk):
    [sent] = await desk.wait(hours=2)
    first, second, third = listed(sent)
    for emoji in (TWO, "👍", "👎", NUMBERS[8], "📈"):
        await desk.react(sent, emoji)
    await desk.react(sent, THREE.replace("\ufe0f", ""), "bob")
    assert await desk.votes() == sorted([(second, 1), (third, 1)])
    assert "2 of 3" in await desk.say("stats")

    await desk.react(sent, TWO, added=False, live=False)
    await desk.react(sent, ONE, "cat", live=False)
    await desk.restart()
    assert await desk.votes() == sorted([(first, 1), (third, 1)])

    assert "to 1 story" in await desk.say("forget me", "cat")
    await desk.restart()
    await desk.newsroom.clear_reactions(HERE, sent.id, TWO, desk.now)
    assert await desk.votes() == [(third, 1)]
    await desk.newsroom.clear_reactions(HERE, sent.id, THREE, desk.now)
    assert await desk.votes() == []


async def test_a_number_means_nothing_on_a_story_of_its_own(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    await office.react(cards(await office.wait(hours=2))[0], ONE)
    assert await office.votes() == []


async def test_a_lost_receipt_is_one_message_that_is_adopted_and_never_repeated(desk):
    desk.chat.faults = [(OutcomeUnknown("No reply."), True)]
    [sent] = await desk.wait(hours=2)
    assert await desk.wait(minutes=5) == []
    await desk.react(sent, ONE, "bob", live=False)
    await desk.react(sent, THREE, live=False)
    await desk.newsroom.react(Reaction(HERE, sent.id, "ann", THREE, True, desk.now, on_own_post=True))
    assert await desk.votes() == sorted((headline, 1) for headline in listed(sent)[::2])
    await desk.wait()
    assert desk.chat.seeded[sent.id] == [ONE, TWO, THREE]
    assert "may not have arrived" not in (await desk.wait(days=1))[0].text


async def test_an_unconfirmed_digest_counts_as_one_message(desk):
    desk.chat.faults = [(OutcomeUnknown("No reply."), False)]
    await desk.wait(hours=2)
    await desk.wait(minutes=5)
    assert "1 message of the last digest" in (await desk.wait(days=1))[0].text


@pytest.mark.parametrize("layout", ["compact", "full"])
async def test_a_story_muted_while_its_digest_waits_is_in_no_message(office, layout):
    await open_desk(office, SPACE[:3])
    await office.say(f"set layout {layout}")
    office.chat.faults = [(NotSent("Busy.", 600), False)]
    await office.wait(hours=2)
    await office.say("mute rover")
    header, *_ = await office.wait(minutes=11)
    assert sorted(header.content.top_headlines) == sorted([SPACE[0], SPACE[2]])


async def test_a_digest_that_never_went_out_gives_its_stories_back(desk):
    desk.chat.faults = [(NotSent("Down.", 20 * 3600), False)]
    await desk.wait(hours=2)
    [sent] = await desk.wait(days=1)
    assert sorted(listed(sent)) == sorted(SPACE[:3]) and "was missed on Monday" in sent.text


async def test_a_digest_from_after_a_backup_takes_votes_after_the_restore(desk, tmp_path):
    back_up(desk.settings, file := tmp_path / "backup.zip")
    [sent] = await desk.wait(hours=2)
    restore(desk.settings, file, desk.now)
    await desk.restart()
    await desk.react(sent, TWO)
    assert await desk.wait(hours=1) == [] and await desk.votes() == [(listed(sent)[1], 1)]


async def test_the_watchlist_follows_as_one_message_of_links(office):
    news = ["Intel profit jumps 40%, beating forecasts", "Nvidia shares plunge after it cuts its outlook"]
    await open_desk(office, news)
    for line in ("watch Intel", "watch Nvidia", "set size 1", "set unsure 2"):
        await office.say(line)
    digest, watchlist = await office.wait(hours=2)
    [other] = set(news) - set(listed(digest))
    assert "no. 1" in watchlist.text and f"{other} <{office.link(other)}>" in watchlist.text
    assert "Correct" not in watchlist.text
