import pytest

from tests.support.office import FOOD


@pytest.fixture
async def desk(office):
    await office.say(f"add {office.feed([])}")
    return office


@pytest.mark.parametrize(
    ("typed", "understood"),
    [
        ("Fed rate decisions, semiconductors, oil and gas", "“Fed rate decisions”, “semiconductors” and “oil and gas”"),
        ("chips; rates, and 10,000 steps", "3 interests: “chips”, “rates” and “10,000 steps”"),
        ('"stock, bond and oil markets" "AI"', "2 interests: “stock, bond and oil markets” and “AI”"),
        ("https://a.example/1 Rates rise, again", "1 interest: “Rates rise, again”"),
    ],
)
async def test_a_list_is_several_interests(desk, typed, understood):
    assert understood in await desk.say(f"like {typed}")


async def test_a_topic_matches_news_that_has_other_words_for_it(office):
    chips = [
        "TSMC's sales rise as demand for chips recovers",
        "Chipmaker Micron to build a memory plant in Japan",
        "Nvidia designs new chips for China after export curbs",
    ]
    await office.say(f"add {office.feed(FOOD + chips)}")
    assert "now rank higher" in await office.say("like semiconductors")


async def test_nothing_is_said_to_match_no_story_while_some_are_unread(office, monkeypatch):
    monkeypatch.setattr("core.jobs.reading.A_TURN", 2)
    monkeypatch.setattr("core.digest.feedback.MATCHES_FROM", 1)
    await office.say(f"add {office.feed(FOOD)}")
    assert "None of" not in await office.say("like submarines")
    await office.wait(minutes=1)
    assert "“submarines” (matches no recent story)" in await office.say("like")


async def test_a_few_words_drop_the_one_interest_that_they_fit(desk):
    await desk.say('like Fed rate decisions, mortgage rates, federated learning, "stock, bond and oil markets"')
    assert "fits “Fed rate decisions” and “mortgage rates”" in await desk.say("unlike rate")
    assert "Did you mean /newsdesk unlike mortgage rates" in await desk.say("unlike Fed, morgage rates")
    assert "4 interests" in await desk.say("like")
    assert "no longer interested in “Fed rate decisions”." in await desk.say("unlike Fed")
    await desk.say("unlike stock, bond and oil markets")
    await desk.say("unlike mortgage, learning")
    assert "no typed interests" in await desk.say("like")


@pytest.mark.parametrize("line", ["like 2", "dislike #3", "like 1, 4 and 5", "dislike story 12"])
async def test_a_storys_number_is_no_topic(desk, line):
    assert "react to it" in await desk.say(line)
    assert "1 interest: “5G”" in await desk.say("like 5G") and "1 interest\n" in await desk.say("like")


async def test_words_joined_by_and_are_said_to_be_one(desk):
    for verb in ("like", "dislike", "mute"):
        assert "I took “Nvidia and AMD” as one" in await desk.say(f"{verb} chips, Nvidia and AMD")
        assert "I took" not in await desk.say(f'{verb} "oil and gas"')
