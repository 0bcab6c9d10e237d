import csv
from datetime import timedelta

import pytest

from core.commands.reports import charts
from core.store.schema import mentions
from tests.support.office import ELSEWHERE, HERE, SPACE, cards

GOOD = "Intel profit jumps 40%, beating forecasts"
BAD = "Intel shares plunge after it cuts its outlook"
SPIES = "Spy chiefs share intel on missile plot with allies"
SENATE = "Senate intel committee meets on Tuesday"


@pytest.fixture
async def desk(stored):
    await stored.say(f"add {stored.feed([GOOD, BAD, SPIES, SENATE, *SPACE])}")
    return stored


def watch_part(posted, place=HERE):
    return next(sent.text for sent in posted if sent.place == place and sent.text.startswith("Watchlist"))


async def test_watch_counts_the_last_week_and_offers_a_search_when_few_match(desk):
    text = await desk.say("watch Intel $INTC ignore: senate intel")
    assert "3 stories of the last week matched: 1 positive and 1 negative; 1 set aside as off-topic" in text
    assert "/newsdesk add https://news.google.com/rss/search?q=%22Intel%22" in text
    assert "q=%22AT%26T%22" in await desk.say("watch AT&T")
    listing = await desk.say("watch intel list", "ann")
    assert f"positive · {GOOD}" in listing and f"off-topic · {SPIES}" in listing and SENATE not in listing
    assert (await desk.reply("watch", "ann")).message.files[0].content.startswith(b"\x89PNG")
    assert "No longer watching Intel" in await desk.say("unwatch INTC")
    assert "does not watch" in await desk.say("watch Intel list")


async def test_watch_leaves_many_mentions_to_the_background(desk, monkeypatch):
    monkeypatch.setattr("core.commands.steering.watch.JUDGED_BEFORE_ANSWERING", 3)
    text = await desk.say("watch Intel, Globex")
    assert "Intel. It is named in 4 headlines" in text and "That is few for Globex." in text
    assert desk.row_counts()["mentions"] == 0
    await desk.wait(seconds=5)
    assert desk.row_counts()["mentions"] == 4


async def test_a_recap_counts_as_watch_does_even_before_all_is_labelled(desk, monkeypatch):
    monkeypatch.setattr("core.commands.steering.watch.JUDGED_BEFORE_ANSWERING", 0)
    monkeypatch.setattr("core.jobs.reading.A_TURN", 1)
    desk.feed([(GOOD, "https://copy.example/1", desk.now), "Chipmaker's profit jumps 40%, beating forecasts"])
    await desk.wait(hours=1)
    await desk.say("watch Intel")
    replies = [await desk.say("recap"), await desk.say("watch")]
    in_recap, in_watch = (reply.partition("Intel: ")[2].partition(".")[0] for reply in replies)
    assert in_recap == in_watch == "1 positive and 1 negative; 2 set aside as off-topic"
    assert "Nothing on Intel" in await desk.say("recap yesterday")


async def test_the_digest_labels_stories_and_points_to_the_biggest(desk):
    await desk.say("set size 20")
    await desk.say("watch Intel ignore: senate intel")
    await desk.say("watch Globex")
    posted = await desk.wait(hours=2)
    by_headline = {card.content.headline: card for card in cards(posted)}
    assert len(by_headline) == len(cards(posted)) == 12
    assert "📈 Intel: positive" in by_headline[GOOD].text and "Intel:" not in by_headline[SENATE].text
    assert any(f"Biggest: no. {by_headline[h].content.position}." in watch_part(posted) for h in (GOOD, BAD))
    assert "Nothing on Globex" in watch_part(posted)


async def test_a_biggest_story_outside_the_digest_gets_a_card_once(desk):
    for line in ("set size 1", "like astronomy and space telescopes", "watch Intel", "mute plunge"):
        await desk.say(line)
    *_, card = await desk.wait(hours=2)
    assert card.content.headline == GOOD and desk.chat.seeded[card.id] == ["📈", "📉", "➖", "🚫"]
    await desk.say("set size 20")
    assert GOOD not in await desk.say("preview")


async def test_a_correction_counts_at_once_for_its_desk_alone_and_is_no_vote(desk):
    await desk.say(f"add {desk.feed([])}", place=ELSEWHERE)
    for place in (HERE, ELSEWHERE):
        await desk.say("set size 20", place=place)
        await desk.say("watch Intel", place=place)
    card = next(c for c in cards(await desk.wait(hours=2)) if c.place == HERE and c.content.headline == GOOD)
    await desk.react(card, "📉")
    assert f"negative (corrected) · {GOOD}" in await desk.say("watch Intel list")
    assert f"positive · {GOOD}" in await desk.say("watch Intel list", place=ELSEWHERE)
    assert await desk.votes() == []
    await desk.react(card, "👍")
    await desk.react(card, "📉", added=False)
    assert await desk.votes() == [(GOOD, 1)] and "corrected" not in await desk.say("watch Intel list")


async def test_a_desk_can_ask_for_unsure_stories_to_label(desk):
    for line in ("set size 1", "like astronomy and space telescopes", "watch Intel", "set unsure 2"):
        await desk.say(line)
    await desk.wait(minutes=30)
    await desk.say("watch")
    desk.db.write_now(lambda connection: connection.execute(mentions.update().values(label="unsure")))
    posted = await desk.wait(hours=2)
    assert "4 unsure" in watch_part(posted) and sum("which label fits?" in sent.text for sent in posted) == 2


async def test_a_story_is_counted_in_one_edition_only(office):
    await office.say(f"add {office.feed([GOOD, *SPACE[:3]])}")
    for line in ("set size 2", "watch Intel"):
        await office.say(line)
    assert "Intel: 1 positive." in watch_part(await office.wait(hours=2))
    office.feed([BAD])
    await office.wait(hours=1)
    await office.say("now")
    assert "Intel: 1 negative." in watch_part(await office.wait())


async def test_the_list_dates_a_story_by_its_publication(stored):
    await stored.say(f"add {stored.feed([(GOOD, stored.link(GOOD), stored.now - timedelta(days=3))])}")
    await stored.say("watch Intel")
    assert f"1 Jan · positive · {GOOD}" in await stored.say("watch Intel list")


async def test_a_name_or_phrase_that_ends_in_list_is_watched(office):
    await office.say(f"add {office.feed([])}")
    assert "Watching Huawei, ignoring “entity list”" in await office.say("watch Huawei ignore: entity list")
    assert "Watching Angie's List" in await office.say("watch Angie's List")
    assert "Only this desk's editors" in await office.say("watch Craig's List", "ann")
    assert "Angie's List, last 30 days" in await office.say("watch angie's list list", "ann")


async def test_several_companies_are_watched_and_dropped_at_once(stored):
    await stored.say(f"add {stored.feed([])}")
    text = await stored.say("watch Target, Shell and Alphabet (GOOGL, GOOG)")
    assert text.count("Watching") == 3 and "Alphabet (also as $GOOGL and $GOOG)" in text
    assert "does not watch “Visa”" in await stored.say("unwatch Shell, Visa")
    assert await stored.say("unwatch Shell, GOOG") == "No longer watching Shell and Alphabet."


async def test_the_chart_has_one_scale_the_days_with_data_and_the_story_behind_a_spike(office, monkeypatch):
    bad = [BAD, "Intel is sued over faulty chips", "Fire destroys an Intel warehouse in Malaysia"]
    dated = [(GOOD, 5), ("Globex profit doubles", 4), *((headline, 2) for headline in bad)]
    await office.say(f"add {office.feed([(h, office.link(h), office.now - timedelta(days=ago)) for h, ago in dated])}")
    await office.say("watch Intel, Globex, Initech")
    figures = []
    monkeypatch.setattr(charts, "_png", lambda figure: figures.append(figure) or b"")
    spike = (await office.say("watch")).splitlines()[-1]
    assert spike.startswith("Behind Intel's spike on 2 Jan: ") and any(headline in spike for headline in bad)

    intel, globex = figures[0].axes
    assert (intel.get_xlim(), intel.get_ylim()) == (globex.get_xlim(), globex.get_ylim())
    assert [label.get_text() for label in intel.get_xticklabels()] == ["2 Jan", "1 Jan", "31 Dec", "30 Dec"]
    assert any(headline in text.get_text() for text in intel.texts for headline in bad) and not globex.texts

    [file] = (await office.reply("export watchlist")).message.files
    rows = csv.DictReader(file.content.decode("utf-8-sig").splitlines())
    assert [row["company"] for row in rows] == ["Intel"] * 4 + ["Globex"]


async def test_namesakes_do_not_crowd_the_companys_news_out_of_its_list(office, monkeypatch):
    monkeypatch.setattr("core.commands.steering.watch.LISTED_IN_CHAT", 1)
    spies = "Senate intel committee questions the spy chief"
    await office.say(f"add {office.feed([spies, (BAD, office.link(BAD), office.now - timedelta(hours=5))])}")
    await office.say("watch Intel")
    text = await office.say("watch Intel list")
    assert "1 set aside" in text and BAD in text and spies not in text
