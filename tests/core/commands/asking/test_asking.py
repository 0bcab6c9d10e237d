import asyncio
import re

from typer.testing import CliRunner

from bot.cli.main import app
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


async def test_quotation_marks_around_a_headline_change_nothing(office):
    assert await office.say(f'score "{HEADLINE}"') == await office.say(f"score {HEADLINE}")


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


async def test_chat_and_the_command_line_give_one_score(office):
    link = office.site.serve("/a", f"<html><title>{HEADLINE}</title></html>", content_type="text/html")
    typed = f"{link} || asdkjh qwpoiu zxcmnb lkjhgf"
    printed = await asyncio.to_thread(CliRunner().invoke, app, ["score", typed])
    assert printed.stdout == await office.say(f"score {typed}") + "\n"
    assert printed.stdout.endswith("Best front-page chance: A.\n")
