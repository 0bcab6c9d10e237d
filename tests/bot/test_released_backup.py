"""A backup that the first release made: two desks, votes, corrections, a waiting outbox and a model of each task."""

import json
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.backup import restore
from bot.cli.main import app
from bot.settings import Settings
from core.store.desk import desks
from tests.support.office import ELSEWHERE, FOOD, HERE, MONDAY, SPACE, headlines, open_office

BACKUP = Path(__file__).parent / "stored" / "schema-0002.zip"
MADE_AT = MONDAY + timedelta(hours=2, minutes=1)


def run(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False).stdout


@pytest.fixture
def unpacked():
    """The data folder as an upgrade finds it. Restoring would give up the waiting messages."""
    with zipfile.ZipFile(BACKUP) as archive:
        archive.extractall(Settings().home)


async def test_its_desks_are_restored_whole(database_url):
    restore(Settings(database_url=database_url), BACKUP, MADE_AT)
    async with open_office(database_url, now=MADE_AT + timedelta(days=8)) as office:
        liked = [(headline, 1) for headline in [*SPACE[:3], "Kite festival returns to the beach"]]
        assert await office.votes() == sorted([*liked, (FOOD[0], -1), (FOOD[1], -1)])
        assert "07:30 weekdays (Europe/London)" in await office.say("schedule")
        assert "astronomy" in await office.say("like") and "crypto" in await office.say("mute")
        assert "off-topic (corrected) · Virgin wins best airline award" in await office.say("watch VMUK list")
        here, elsewhere = (office.db.read_now(desks.find, place) for place in (HERE, ELSEWHERE))
        assert here.preferences.size == 20 and elsewhere.preferences.threaded
        assert here.tuning["words"] == 2.0 and here.sentiment_head


async def test_its_corrections_count_at_once_under_newer_shipped_weights(unpacked):
    run("models", "rollback", "sentiment")
    asked = "sentiment Virgin: Virgin delays flights after a shortage of pilots"
    # Any sooner, reactions would be read back from a chat that has none.
    async with open_office(now=MADE_AT + timedelta(days=8)) as office:
        assert "Off-topic for Virgin" in await office.say(asked)
        assert "Negative for Virgin" in await office.say(asked, place=ELSEWHERE)


async def test_its_waiting_digest_is_posted_once_after_an_upgrade(unpacked):
    async with open_office(now=MADE_AT) as office:
        posted = await office.wait(hours=1)
        assert {sent.place for sent in posted} == {ELSEWHERE}
        assert sorted(headlines(posted)) == sorted(FOOD[4:7])
        assert await office.wait(hours=1) == []


@pytest.mark.parametrize(("version", "chance"), [("1", 0.4025), ("2", 0.3052), ("3", 0.3010), ("4", 0.7063)])
def test_a_scorer_of_each_architecture_scores_as_it_did(unpacked, version, chance):
    run("models", "promote", "frontpage", version)
    assert json.loads(run("score", "compiler rust garden", "--json"))["probability"] == pytest.approx(chance, abs=0.01)


def test_its_other_models_answer_as_they_did(unpacked):
    sentiment = json.loads(run("sentiment", "good good good", "--json"))["scores"]
    assert (sentiment["negative"], sentiment["off-topic"]) == pytest.approx((0.5335, 0.4617), abs=0.01)
    classified = json.loads(run("classify", "good good good", "--json"))["scores"]
    assert classified == pytest.approx({"Negative": 0.5002, "Off topic": 0.4998}, abs=1e-4)
    titles = run("generate", "title", "-n", "3", "--seed", "0").splitlines()
    assert len(titles) == 3 and all(title.split()[1] in ("Beets", "Onions", "Carrots") for title in titles)
