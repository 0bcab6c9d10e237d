import asyncio
from dataclasses import replace
from datetime import timedelta

from bot import retraining
from core.jobs import weekly
from core.jobs.weekly import retrain_everything
from core.store.desk import desks
from models.sentiment.head import Head
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, cards

PLACES = ["Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi", "Accra", "Porto", "Leeds", "Turin", "Osaka", "Dakar"]
NEW_PLACES = "Bern Riga Pune Cork Graz Lyon Bonn Kobe Reno Cali Gdansk Malmo Izmir Busan Davao"
LAST_PLACES = "Nice Baku Doha Sofia Tunis Minsk Delhi Tampa Basel Ghent Bergen Quebec Durban Recife Nagoya"
EVENTS = ["opens an office in", "hires engineers in", "wins an award in"]


def retrain(office):
    return retrain_everything(office.db, office.newsroom.services.models, office.now)


async def test_a_desks_corrections_teach_its_own_head_and_no_other(office):
    address = office.feed([])
    for place in (HERE, ELSEWHERE):
        for line in (f"add {address}", "set size 20", "watch Zenith"):
            await office.say(line, place=place)
    for event in EVENTS:
        office.feed([f"Zenith {event} {place}" for place in PLACES])
        for card in cards(await office.wait(days=4, hours=2)):
            if card.place == HERE:
                await office.react(card, "🚫")
    retrain(office)
    asked = f"sentiment Zenith: Zenith {EVENTS[0]} Nantes"
    assert "Off-topic for Zenith" in await office.say(asked)
    assert "Off-topic for Zenith" not in await office.say(asked, place=ELSEWHERE)

    office.feed([f"Zenith {event} {place}" for event, place in zip(EVENTS * 5, NEW_PLACES.split(), strict=True)])
    assert sum("Zenith: off-topic" in card.text for card in cards(await office.wait(days=4))) > 8
    retrain(office)
    assert "Off-topic for Zenith" in await office.say(asked)

    # New weights leave the head tied to a model that no longer serves.
    desk = office.db.read_now(desks.find, HERE)
    stale = replace(Head.from_bytes(desk.sentiment_head), model="earlier").to_bytes()
    office.db.write_now(desks.update, desk.id, sentiment_head=stale)
    assert "Off-topic for Zenith" in await office.say(asked)
    office.db.write_now(desks.update, desk.id, sentiment_head=stale)
    office.feed([f"Zenith {event} {place}" for event, place in zip(EVENTS * 5, LAST_PLACES.split(), strict=True)])
    assert sum("Zenith: off-topic" in card.text for card in cards(await office.wait(days=4))) > 8

    await office.say("forget me", "ann")
    retrain(office)
    assert "Off-topic for Zenith" not in await office.say(asked)


async def test_a_failed_step_spares_the_others_and_is_reported(office, monkeypatch):
    await office.say(f"add {office.feed([])}")
    reached = []
    monkeypatch.setattr(weekly, "retune_taste", lambda *_: 1 / 0)
    monkeypatch.setattr(weekly, "retrain_scorer", lambda *given: reached.append(given))
    assert not retrain(office) and reached


async def test_hundreds_of_votes_calibrate_a_desks_score_and_a_few_do_not(office):
    await office.say(f"add {office.feed([])}")
    await office.say("set size 16")
    for week in range(24):  # The desk likes what the prior ranks lower, so only learning can get it right.
        office.feed([(f"{h}, part {week}", f"{office.link(h)}/{week}", office.now) for h in SPACE + FOOD], keep=False)
        for card in cards(await office.wait(days=4, hours=2 * (week == 0))):
            await office.react(card, "👍" if card.content.headline.partition(",")[0] in FOOD else "👎")
        if week == 1:
            retrain(office)
            assert office.db.read_now(desks.find, HERE).tuning is None
    retrain(office)
    assert "likely to be liked" in await office.say("score How to bake a loaf with a crisp crust")
    assert "Learning helps." in await office.say("stats")


async def test_the_weekly_job_runs_once_a_week_and_again_soon_after_a_failure(office, monkeypatch):
    statuses, runs = [1, 0, 0], []
    start = asyncio.create_subprocess_exec

    def child(python, *arguments, **options):
        runs.append((office.now - began).days)
        return start(python, "-c", f"raise SystemExit({statuses.pop(0)})")

    monkeypatch.setattr(asyncio, "create_subprocess_exec", child)
    began = office.now
    for _ in range(17):
        await retraining.retrain_if_due(office.newsroom.services)
        office.now += timedelta(days=1)
    assert runs == [7, 8, 15]
