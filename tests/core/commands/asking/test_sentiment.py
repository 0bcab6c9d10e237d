import asyncio

import pytest
from typer.testing import CliRunner

from bot.cli.main import app

HACK = "Vulnerabilities in a GPS device could give hackers deep access into customers' cars"


async def printed(*arguments):
    return await asyncio.to_thread(CliRunner().invoke, app, ["sentiment", *arguments])


async def test_sentiment_names_the_company_that_it_judged(office):
    text = await office.say("sentiment Intel: Intel profit jumps 40%, beating forecasts")
    assert text.startswith("“Intel profit jumps 40%, beating forecasts”\nPositive for Intel\n")
    assert "Negative as business news" in await office.say("sentiment BREAKING: stocks plunge as recession fears grow")
    assert "Positive for Intel" in await office.say("sentiment Intel:40% jump in profit beats forecasts")
    assert "Negative for Intel" in await office.say("sentiment Intel: shares plunge after a profit warning")
    assert "I took “Grandma” for the company" in await office.say('sentiment "Grandma": how to bake rye bread at home')


async def test_everyday_text_is_told_what_the_command_is_for(office):
    reply = await office.say("sentiment I had a lovely walk with my dog")
    assert "good or bad for a company" in reply and "%" not in reply
    assert "good or bad for the company" in (await printed("I had a lovely walk with my dog")).stderr


async def test_sentiment_is_for_the_watched_companies_that_the_text_names(office):
    await office.say(f"add {office.feed([HACK])}")
    await office.say("watch Target, Gap Inc. GPS")
    assert "Negative for Target" in await office.say("sentiment Target cuts its profit forecast")
    assert "Off-topic for Gap" in await office.say(f"sentiment Gap: {HACK}")
    assert f"off-topic · {HACK}" in await office.say("watch Gap list")
    assert "Negative for Gap" in await office.say("sentiment GPS downgraded to sell")


async def test_a_ticker_helps_in_the_watchlist_in_chat_and_on_the_command_line(office):
    headline = "ZNTH fires its founder after an accounting scandal"
    await office.say(f"add {office.feed([headline])}")
    await office.say("watch Zenith ticker: ZNTH")
    assert f"negative · {headline}" in await office.say("watch Zenith list")
    assert "Negative for Zenith" in await office.say(f"sentiment {headline}")
    assert (await printed(headline, "--desk", "1")).stdout.startswith("negative for Zenith (")
    assert (await printed(headline, "--entity", "Zenith / ZNTH")).stdout.startswith("negative for Zenith / ZNTH (")
    assert "There is no desk 2" in str((await printed(headline, "--desk", "2")).exception)


@pytest.mark.parametrize(
    ("company", "text"),
    [("Shell", "oil spill off the coast"), ("Gap", "GPS jamming disrupts flights"), ("Intel", "Intel profit jumps")],
)
async def test_chat_and_the_command_line_give_one_sentiment(office, company, text):
    in_chat = (await office.say(f"sentiment {company}: {text}")).splitlines()[1].lower()
    for arguments in ([text, "--entity", company], [f"{company}: {text}"]):
        assert (await printed(*arguments)).stdout.lower().startswith(f"{in_chat} (")
