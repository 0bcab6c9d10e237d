import asyncio
import re

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from core.domain.company import Company
from core.inference.company_sentiment import company_and_text
from core.inference.serving import Models
from models.frontpage.items import Item
from tests.support.office import FOOD, SPACE, cards

HEADLINE = "Show HN: I wrote a tiny SQLite clone in Rust"


def percentile(text):
    return int(re.search(r"ranks above (\d+)%", text)[1])


async def test_score_quotes_the_headline_and_says_what_the_number_means(office):
    scorer = Models(office.settings.home).scorer()
    [chance] = scorer.chances([Item(HEADLINE)])
    text = await office.say(f"score {HEADLINE}", "ann")
    assert text.startswith(f"“{HEADLINE}”\nSize: minor news.\nFront-page chance: {chance:.0%}, against ")
    assert f"against {scorer.usual_rate:.0%} for a typical Hacker" in text
    assert f"“{scorer.explain(Item(HEADLINE))[0].text}”" in text


async def test_score_reads_a_links_page_and_compares_wordings(office):
    link = office.site.serve("/a", f"<html><title>{HEADLINE}</title></html>", content_type="text/html")
    text = await office.say(f"score 10 best marketing tips for your business in 2027 || {link}")
    assert f"B: “{HEADLINE}” (127.0.0.1)" in text and text.endswith("Best front-page chance: B.")


async def test_gibberish_and_other_languages_get_a_note_and_no_sentiment(office):
    german = "Die Regierung beschließt ein neues Gesetz zur Rente"
    assert "%" not in await office.say("score asdkjh qwpoiu zxcmnb lkjhgf")
    assert "means little" in await office.say(f"score {german}")
    assert "only text in English" in await office.say(f"sentiment {german}")


async def test_a_vote_changes_the_very_next_score(office):
    await office.say(f"add {office.feed(SPACE + FOOD)}")
    await office.say("set size 16")
    posted = {card.content.headline: card for card in cards(await office.wait(hours=2))}
    asked = "score A recipe for rye bread rolls"
    assert "This desk" not in await office.say(asked)
    await office.react(posted[SPACE[0]])
    before = await office.say(asked)
    await office.react(posted[FOOD[0]])
    after = await office.say(asked)
    assert after.splitlines()[2].startswith("This desk") and percentile(after) > percentile(before)


async def test_sentiment_names_the_company_that_it_judged(office):
    text = await office.say("sentiment Intel: Intel profit jumps 40%, beating forecasts")
    assert text.startswith("“Intel profit jumps 40%, beating forecasts”\nPositive for Intel\n")
    assert "Negative as business news" in await office.say("sentiment BREAKING: stocks plunge as recession fears grow")
    assert "Positive for Intel" in await office.say("sentiment Intel:40% jump in profit beats forecasts")
    assert "Negative for Intel" in await office.say("sentiment Intel: shares plunge after a profit warning")
    assert "I took “Grandma” for the company" in await office.say("sentiment Grandma: how to bake rye bread at home")


async def test_generate_title_gives_three_on_the_topic(office):
    titles = (await office.say("generate title penguins")).splitlines()
    assert len(set(titles)) == 3 and all("penguins" in title.lower() for title in titles)


async def test_a_damaged_promoted_model_gives_way_to_the_shipped_one(office, caplog):
    before = await office.say(f"score {HEADLINE}")
    versions = office.newsroom.services.models.versions
    version = versions.add("frontpage", lambda path: path.write_bytes(b"damaged"), {})
    versions.promote("frontpage", version.number)
    assert await office.say(f"score {HEADLINE}") == before
    assert "cannot be read" in caplog.text


@pytest.mark.parametrize(
    "label", ["Hot take", "Unpopular Opinion", "PSA", "UPDATE 2", "my two cents", "Show HN", "RT @ann", "Fun fact"]
)
def test_a_label_is_no_company(label):
    typed = f"{label}: transformers are overrated"
    assert company_and_text(typed) == ("", typed)
    assert company_and_text(typed, [Company(label)])[0] == label
    assert company_and_text(f'"{label}": transformers are overrated')[0] == label


@pytest.mark.parametrize("name", ["Hot Topic", "Goldman sachs", "bank of america", "3M", "Phillips 66", "AT&T"])
def test_a_company_is_found_however_it_is_capitalised(name):
    assert company_and_text(f"{name}: profit doubles") == (name, "profit doubles")


async def test_sentiment_is_for_the_watched_companies_that_the_text_names(office):
    hack = "Vulnerabilities in a GPS device could give hackers deep access into customers' cars"
    await office.say(f"add {office.feed([hack])}")
    await office.say("watch Target, Gap Inc. GPS")
    assert "Negative for Target" in await office.say("sentiment Target cuts its profit forecast")
    assert "Off-topic for Gap" in await office.say(f"sentiment Gap: {hack}")
    assert f"off-topic · {hack}" in await office.say("watch Gap list")
    assert "Negative for Gap" in await office.say("sentiment GPS downgraded to sell")


@pytest.mark.parametrize(
    ("company", "text"),
    [("Shell", "oil spill off the coast"), ("Gap", "GPS jamming disrupts flights"), ("Intel", "Intel profit jumps")],
)
async def test_chat_and_the_command_line_give_one_sentiment(office, company, text):
    in_chat = (await office.say(f"sentiment {company}: {text}")).splitlines()[1].lower()
    for arguments in ([text, "--entity", company], [f"{company}: {text}"]):
        assert CliRunner().invoke(app, ["sentiment", *arguments]).stdout.lower().startswith(f"{in_chat} (")


async def test_chat_and_the_command_line_give_one_score(office):
    link = office.site.serve("/a", f"<html><title>{HEADLINE}</title></html>", content_type="text/html")
    typed = f"{link} || asdkjh qwpoiu zxcmnb lkjhgf"
    printed = await asyncio.to_thread(CliRunner().invoke, app, ["score", typed])
    assert printed.stdout == await office.say(f"score {typed}") + "\n"
    assert printed.stdout.endswith("Best front-page chance: A.\n")
