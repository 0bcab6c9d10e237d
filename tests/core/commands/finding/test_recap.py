from datetime import timedelta

import pytest

from bot.discord import text as discord_text
from core.domain.chat import OutcomeUnknown
from core.search.recap import latest_telling
from tests.support.office import FOOD, MONDAY, SPACE, cards
from tests.support.stories import from_member, story

FIRED = "Veltrix board fires chief executive Dana Orlov in shock move"
SUED = "Investors sue Veltrix for $5 billion over the ousting of Dana Orlov"


async def recaps(office, **time):
    posted = await office.wait(**time) + await office.wait()  # A digest that is due goes first.
    return [sent.text for sent in posted if sent.text.startswith("Recap")]


def told_by(office, headline, outlets):
    return [(headline, f"https://outlet{n}.example/{len(headline)}", office.now) for n in range(outlets)]


async def test_a_running_story_comes_once_at_its_latest_turn_with_likes_and_companies(stored):
    await stored.say(f"add {stored.feed([*told_by(stored, FIRED, 4), *FOOD[:2]])}")
    await stored.say("watch Veltrix, Norasemi")
    [bread] = [sent for sent in cards(await stored.wait(hours=2)) if FOOD[0] in sent.text]
    await stored.react(bread)
    stored.now += timedelta(days=2)
    stored.feed([*told_by(stored, SUED, 3), *SPACE])
    await stored.wait(hours=1)
    await stored.say("mute comet")
    reply = await stored.say("recap", "ann")
    title, first, *rest = reply.splitlines()
    assert title == "Recap, 30 Dec 2026 to 6 Jan 2027"
    assert first.startswith(f"• {SUED}") and f"after “{FIRED}”" in first
    assert not any("Orlov" in line for line in rest) and "Comet" not in reply
    assert FOOD[0] in reply.partition("Best liked")[2] and "👍 1" in reply
    assert "• Veltrix: " in reply and reply.endswith("Nothing on Norasemi.")
    assert FIRED not in await stored.say("recap today")


async def test_a_recap_says_which_days_it_took(office):
    await office.say(f"add {office.feed([])}")
    office.now += timedelta(days=2)
    for asked, days in [
        ("last week", "28 Dec 2026 to 3 Jan 2027"),
        ("of the last week", "30 Dec 2026 to 6 Jan 2027"),
        ("last month", "1 Dec to 31 Dec 2026"),
        ("Month", "6 Dec 2026 to 6 Jan 2027"),
        ("3 days", "3 Jan to 6 Jan 2027"),
    ]:
        assert (await office.say(f"recap {asked}")).startswith(f"Recap, {days}")


async def test_a_recap_fits_one_message_however_long_its_links(office):
    items = [(headline, f"{office.link(headline)}?id={'é_' * 50}", office.now) for headline in SPACE + FOOD]
    await office.say(f"add {office.feed(items)}")
    [page] = discord_text.messages((await office.reply("recap month")).message.lines, most=5)
    assert page.count("•") >= 3


async def test_anyone_may_ask_but_only_editors_publish_or_schedule(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    assert not (await office.reply("recap --public", "ann")).public
    assert (await office.reply("recap week --public")).public
    assert "editors" in await office.say("schedule recap friday", "ann")
    assert "no weekly recap" in await office.say("schedule recap", "ann")
    assert "no period" in await office.say("recap banana")
    assert await office.say("recap 7 days") == await office.say("recap")


def test_an_outcome_that_was_grouped_with_the_talks_before_it_stands_for_them():
    later = {"dated_at": MONDAY + timedelta(hours=12)}
    outcome = story("Orlov returns", significance=0.8, **later)
    lesser = (story("What Orlov wants", significance=0.4, **later), from_member("Orlov!", significance=0.9, **later))
    assert latest_telling(story("Orlov in talks", significance=0.7, merged=(*lesser, outcome))) is outcome
    talks = story("Orlov in talks", significance=0.7, merged=(*lesser, story("Orlov may return", significance=0.8)))
    assert latest_telling(talks) is talks


@pytest.mark.parametrize("when", ["weekdays", "9am and 5pm", "friday Tokyo", "monthly"])
async def test_a_schedule_that_cannot_be_kept_changes_nothing(office, when):
    await office.say(f"add {office.feed([])}")
    await office.say(f"schedule recap {when}")
    assert "no weekly recap" in await office.say("schedule recap")
    assert "08:00 daily (UTC)" in await office.say("schedule")


async def test_a_scheduled_recap_is_sent_once_a_week(stored):
    await stored.say(f"add {stored.feed(SPACE[:2])}")
    await stored.wait(hours=3)
    # Its time today has passed, so the first comes next week.
    assert "next one: Monday 11 January" in await stored.say("schedule recap monday 7am")
    assert "Friday at 16:00 (UTC). The next one: Friday 8 January" in await stored.say("schedule recap friday 16:00")
    assert not await recaps(stored, days=4, hours=6, minutes=59)
    stored.chat.faults = [(OutcomeUnknown("The receipt was lost."), True)]
    [recap] = await recaps(stored, minutes=1)
    assert SPACE[0] in recap
    await stored.restart()
    assert "Saturday 16 January" in await stored.say("schedule recap saturday")
    assert not await recaps(stored, minutes=5) + await recaps(stored, days=1)
    assert len(await recaps(stored, days=7)) == 1
    await stored.say("pause")
    assert not await recaps(stored, days=7)
    await stored.say("schedule recap off")
    await stored.say("resume")
    assert not await recaps(stored, days=7)
