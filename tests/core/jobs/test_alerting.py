from dataclasses import replace
from datetime import timedelta

import pytest

from core.domain.chat import NotSent, OutcomeUnknown
from core.inference.serving import Models
from core.jobs import alerting
from tests.support.office import ELSEWHERE, FOOD, HERE, cards, headlines
from tests.support.web import rss

QUITS = "Intel chief executive resigns after clash with the board"
QUITS_RETOLD = "Intel CEO resigns following a clash with its board"
DEAL = "Chevron agrees to buy Hess in $53 billion takeover"
OTHER_MAJOR = [
    "Bank of Japan ends negative interest rates in historic shift",
    "Trucking giant Yellow files for bankruptcy",
    "Regulators seize First Republic as deposits flee",
]
VACCINE = "First malaria vaccine approved for children"
PLANT = "Intel delays its Ohio factory by two years"
SIGNIFICANCE = dict.fromkeys([QUITS, QUITS_RETOLD, DEAL, VACCINE, *OTHER_MAJOR], 0.9) | {PLANT: 0.6}


@pytest.fixture
def graded(monkeypatch):
    """Fixes each story's significance, so that these tests do not move with the reader's weights."""
    read = Models.read

    def read_graded(models, items, *others):
        readings = zip(items, read(models, items, *others), strict=True)
        return [replace(found, significance=SIGNIFICANCE.get(item.headline, 0.2)) for item, found in readings]

    monkeypatch.setattr(Models, "read", read_graded)


async def listening(office, mode="on"):
    """Leaves the desk at 09:00, after its digest, with a source that has had news lately."""
    await office.say(f"add {office.feed(FOOD[:1])}")
    await office.say("watch Intel")
    await office.say(f"set alerts {mode}")
    await office.wait(hours=3)
    return office


@pytest.fixture
async def desk(office, graded):
    return await listening(office)


async def breaks(office, *items, minutes=5):
    office.feed(items)
    return await office.wait(minutes=minutes)


async def test_the_shipped_reader_alerts_a_chief_executives_exit_and_no_small_news(office):
    await listening(office, "watched")
    assert headlines(await breaks(office, "How to update your Intel graphics driver", QUITS)) == [QUITS]


async def test_a_small_holdings_big_news_is_alerted_and_its_routine_news_is_not(office):
    await listening(office, "watched")
    await office.say("watch Tarnwick")
    routine = ["Tarnwick declares its quarterly dividend", "Tarnwick to present at an investor conference"]
    assert await breaks(office, *routine) == []
    quits = "Tarnwick chief executive quits as auditors question its accounts"
    assert headlines(await breaks(office, quits)) == [quits]


async def test_an_alert_comes_once_takes_votes_and_returns_as_one_line(stored, graded):
    desk = await listening(stored)
    await desk.say("set thread on")
    [alert] = await breaks(desk, QUITS, FOOD[1])
    assert alert.text.startswith(f"  🚨 {QUITS}") and "alert: news on Intel" in alert.text and alert.thread is None
    assert desk.chat.seeded[alert.id] == ["👍", "👎"]
    assert alert.id in (await desk.newsroom.latest_digest(HERE)).messages  # The console votes on these.
    await desk.react(alert)
    assert await desk.votes() == [(QUITS, 1)]

    await desk.restart()
    assert await desk.wait(minutes=1) + await breaks(desk, QUITS_RETOLD) + await desk.wait(minutes=30) == []
    digest = await desk.wait(days=1)
    assert headlines(digest) == [FOOD[1]] and "missed" not in digest[0].text
    [line] = [line for sent in digest for line in sent.text.splitlines() if "resigns" in line]
    assert line.startswith(f"🚨 Alerted Mon 09:05: {QUITS}")
    assert alert.id not in (await desk.newsroom.latest_digest(HERE)).messages
    assert "Alerted" not in (await desk.wait(days=1))[0].text


@pytest.mark.parametrize(("mode", "alerted"), [("off", set()), ("watched", {PLANT}), ("on", {PLANT, DEAL})])
async def test_the_setting_chooses_which_news_is_alerted(office, graded, mode, alerted):
    await listening(office, mode)
    assert set(headlines(await breaks(office, PLANT, DEAL, FOOD[1], minutes=30))) == alerted


async def test_major_news_that_the_desk_has_no_taste_for_is_left_to_the_digest(desk):
    await desk.say("like oil and gas, takeovers")
    await breaks(desk, *FOOD[1:], *(f"{food}, part {part}" for food in FOOD for part in range(4)))
    assert headlines(await breaks(desk, VACCINE, DEAL)) == [DEAL]


async def test_a_day_has_three_alerts_at_most_and_the_last_is_kept_for_the_biggest_news(desk):
    assert len(await breaks(desk, *OTHER_MAJOR[:2])) == 2
    assert await breaks(desk, PLANT) == []
    assert headlines(await breaks(desk, QUITS)) == [QUITS]
    assert await breaks(desk, DEAL) == []
    assert {DEAL, PLANT} <= set(headlines(await desk.wait(days=1)))
    assert headlines(await breaks(desk, OTHER_MAJOR[2], minutes=30)) == OTHER_MAJOR[2:]


async def test_quiet_hours_follow_the_desks_clock_and_their_news_waits_for_the_digest(desk):
    await desk.say("schedule 08:00 America/Los_Angeles")
    assert await breaks(desk, QUITS) == []
    assert await desk.wait(hours=6) == []
    assert QUITS in headlines(await desk.wait(days=1, hours=1))
    await desk.say("set quiet 8am to 9am")
    assert await breaks(desk, DEAL, minutes=30) == []
    await desk.say("set quiet off")
    assert headlines(await desk.wait(minutes=1)) == [DEAL]


async def test_a_first_poll_and_old_news_bring_no_alert(desk):
    await desk.say(f"add {desk.feed([QUITS], 'new')}")
    assert await desk.wait(minutes=30) == []
    assert await breaks(desk, (DEAL, desk.link(DEAL), desk.now - timedelta(hours=3))) == []


async def test_after_downtime_only_what_is_known_to_be_recent_is_alerted(desk):
    desk.feed([QUITS, (DEAL, desk.link(DEAL), None)])
    desk.now += timedelta(hours=5)
    await desk.restart()
    assert headlines(await breaks(desk, OTHER_MAJOR[0])) == OTHER_MAJOR[:1]
    assert headlines(await breaks(desk, (OTHER_MAJOR[1], desk.link("undated"), None))) == OTHER_MAJOR[1:2]


async def test_a_late_retelling_of_an_old_event_is_no_alert(desk):
    await desk.say("set alerts off")
    await breaks(desk, QUITS)
    await desk.say("set alerts on")
    desk.feeds["wire"] = []
    await desk.wait(hours=10)
    assert await breaks(desk, QUITS_RETOLD, minutes=30) == []


async def test_no_alert_comes_of_a_members_share_a_muted_story_or_a_paused_desk(desk):
    page = desk.site.serve("/page", f"<title>{QUITS}</title>", content_type="text/html")
    assert QUITS in await desk.say(f"share {page}", "ann")
    await desk.say("mute Chevron")
    assert await breaks(desk, DEAL) == []
    await desk.say("pause")
    assert await breaks(desk, OTHER_MAJOR[0], minutes=30) == []


async def test_two_processes_send_one_alert(stored, graded):
    desk = await listening(stored)
    other = await desk.another_process()
    desk.feed([QUITS])
    desk.now += timedelta(minutes=5)
    for _ in range(2):
        for newsroom in (desk.newsroom, other):
            await newsroom.tick()
        for newsroom in (desk.newsroom, other):
            await newsroom.finish()
    await other.stop()
    assert headlines(await desk.wait()) == [QUITS]


async def test_an_alert_survives_a_kill_after_the_poll_and_a_failure_while_deciding(desk, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(alerting, "group_events", lambda stories: 1 / 0)
        assert await breaks(desk, QUITS) == []
        await desk.restart()
        assert await desk.wait() == []
    assert headlines(await desk.wait(minutes=1)) == [QUITS]


async def test_an_alert_that_may_have_arrived_is_not_sent_again(desk):
    desk.chat.faults = [(OutcomeUnknown("No answer."), True)]
    assert headlines(await breaks(desk, QUITS)) == [QUITS]
    await desk.restart()
    assert await breaks(desk, QUITS_RETOLD) + await desk.wait(minutes=30) == []


@pytest.mark.parametrize(
    ("command", "minutes"), [("set alerts on", 121), ("set alerts off", 11), ("set quiet 9:10 to 12:00", 11)]
)
async def test_an_alert_that_an_outage_holds_up_is_left_to_the_digest(desk, command, minutes):
    if "quiet" in command:
        await desk.say(command)
    desk.chat.faults = [(NotSent("Slack is down.", retry_after=600), False)]
    assert await breaks(desk, QUITS) == []
    await desk.say(command)
    assert await desk.wait(minutes=minutes) + await desk.wait(minutes=30) == []
    digest = await desk.wait(days=1)
    assert QUITS in headlines(digest) and "Alerted" not in digest[0].text and "missed" not in digest[0].text


async def test_nothing_is_grouped_until_big_news_comes_and_then_only_once(desk, monkeypatch):
    grouped, group = [], alerting.group_events
    monkeypatch.setattr(alerting, "group_events", lambda stories: group(grouped.append(stories) or stories))
    await desk.say("set alerts watched")
    await breaks(desk, *FOOD[1:], DEAL)
    assert grouped == []
    assert len(cards(await breaks(desk, QUITS))) == 1
    assert {story.headline for stories in grouped for story in stories} == {QUITS}
    grouped.clear()
    await desk.wait(seconds=5)
    assert grouped == []


async def test_extra_polls_serve_only_desks_with_alerts(stored, graded):
    await stored.say(f"add {stored.feed([])}", place=ELSEWHERE)
    desk = await listening(stored)
    first_seen = {}
    desk.feed([FOOD[1]])
    while FOOD[1] not in await desk.say("preview", place=ELSEWHERE):  # That is the timetable's turn.
        await desk.wait(minutes=5)
    desk.feed([FOOD[2]])
    hits, shares = desk.site.hits("/wire"), desk.row_counts()["shares"]
    for minutes in range(5, 35, 5):
        await desk.wait(minutes=5)
        for place in (HERE, ELSEWHERE):
            if FOOD[2] in await desk.say("preview", place=place):
                first_seen.setdefault(place, minutes)
    assert first_seen == {HERE: 5, ELSEWHERE: 30}
    assert (desk.site.hits("/wire"), desk.row_counts()["shares"]) == (hits + 6, shares + 1)


async def test_the_next_digest_and_why_remember_an_alert(desk):
    await desk.say("watch Globex, Initech")
    await breaks(desk, QUITS, "Globex opens an office in Lisbon")
    assert "Shown on Monday 4 January as an alert:" in await desk.say(f"why {desk.link(QUITS)}")
    digest = "\n".join(sent.text for sent in await desk.wait(days=1))
    assert "Nothing more on Intel since the alert.\nNothing on Initech." in digest


@pytest.mark.parametrize("summaries", ["on", "off"])
async def test_an_alert_gives_the_storys_age_and_follows_the_setting_for_summaries(desk, summaries):
    fact = "The purchase gives the oil company a third of a large field off the coast of Guyana."
    await desk.say(f"set summaries {summaries}")
    feed = rss([(DEAL, desk.link(DEAL), desk.now - timedelta(minutes=70))])
    desk.site.serve("/wire", feed.replace("</item>", f"<description>{fact}</description></item>"))
    [alert] = await desk.wait(minutes=5)
    assert "1 hour old" in alert.text
    assert (fact in alert.text) == (summaries == "on")
