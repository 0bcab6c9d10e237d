from datetime import timedelta

import pytest

from core.domain.chat import Member, Refused
from core.tables.table import read_table
from tests.support.office import FOOD, SPACE, cards, headlines
from tests.support.web import rss


@pytest.fixture
async def desk(office):
    await office.say(f"add {office.feed(SPACE + FOOD)}")
    return office


async def test_the_first_add_previews_and_states_the_schedule_in_the_callers_zone(office, monkeypatch):
    async def in_tokyo(request):
        return Member(True, "Asia/Tokyo")

    monkeypatch.setattr(office.chat, "member", in_tokyo)
    address = office.feed(SPACE[:2]) + "?key=s3cret"
    text = await office.say(f"add {address}")
    assert "Following Wire (127.0.0.1)" in text and SPACE[0] in text and "keyed hash" in text
    assert "08:00 daily (Asia/Tokyo). The next one: Tuesday 5 January at 08:00" in text
    assert "s3cret" not in text + await office.say("sources")
    assert "already" in await office.say(f"add {address}")
    assert office.chat.sent == []


async def test_add_says_when_a_source_is_not_in_english(office):
    german = ["Die Regierung beschließt ein neues Gesetz zur Rente", "Warum die Mieten in den Städten weiter steigen"]
    assert "not in English" in await office.say(f"add {office.feed(german)}")


@pytest.mark.parametrize("name", ["2", "other", "Other (127.0.0.1)", "{address}"])
async def test_a_source_is_removed_by_number_title_or_address(office, name):
    await office.say(f"add {office.feed(SPACE[:1])}")
    await office.say(f"add {(address := office.feed(FOOD[:1], 'other'))}")
    assert "several" in await office.say("remove 127.0.0.1")
    assert "no such source" in await office.say(f"remove {address}-not")
    assert "No longer following Other" in await office.say("remove " + name.format(address=address))
    assert headlines(await office.wait(hours=2)) == SPACE[:1]


async def test_sources_shows_health_and_liked_share(desk):
    await desk.react(cards(await desk.wait(hours=2))[0])
    assert "1. Wire (127.0.0.1) · 1 of 8 shown were liked · working" in await desk.say("sources")
    desk.site.serve("/wire", "", status=404)
    await desk.wait(hours=1)
    assert "⚠️ failing" in await desk.say("sources")


async def test_preview_shows_the_next_digest_and_uses_nothing_up(desk):
    preview = await desk.say("preview")
    posted = await desk.wait(hours=2)
    assert all(f"{card.content.position}. {card.content.headline}" in preview for card in cards(posted))


async def test_now_posts_unseen_stories_and_leaves_the_scheduled_digest(desk):
    await desk.say("set size 6")
    assert "is posted" in await desk.say("now")
    extra, scheduled = await desk.wait(), await desk.wait(hours=2)
    assert "extra edition" in extra[0].text and "extra" not in scheduled[0].text
    await desk.say("now")
    assert sorted(headlines(extra + scheduled + await desk.wait())) == sorted(SPACE + FOOD)
    assert "posted nothing" in await desk.say("now")
    assert await desk.wait() == []


async def test_a_typed_interest_steers_the_desk_until_it_is_dropped(desk):
    await desk.say("set size 4")
    before = await desk.say("preview")
    await desk.say("like cooking and recipes")
    after = await desk.say("preview")
    assert sum(headline in after for headline in FOOD) >= 3
    assert "cooking and recipes" in await desk.say("like")
    assert "no longer" in await desk.say("unlike Cooking and Recipes")
    assert await desk.say("preview") == before


async def test_a_liked_link_is_read_from_its_page(desk):
    link = desk.site.serve("/a", "<html><title>Ten ways to cook rice well</title></html>", content_type="text/html")
    assert "Ten ways to cook rice well" in await desk.say(f"like {link}")
    assert "no longer" in await desk.say(f"unlike {link}?utm_source=x")


async def test_a_mute_hides_whole_words_and_domains_at_once(desk):
    await desk.say("set size 20")
    assert "hidden 3 stories" in await desk.say("mute MOON, https://www.sourdough.example/x, art")
    preview = await desk.say("preview")
    assert [headline for headline in SPACE + FOOD if headline not in preview] == [SPACE[4], SPACE[6], FOOD[0]]
    await desk.say("unmute moon")
    assert SPACE[4] in await desk.say("preview")


async def test_why_tells_each_fate(office):
    stories = [*SPACE[:5], (SPACE[0], "https://copy.example/1", office.now + timedelta(minutes=1)), FOOD[0]]
    await office.say(f"add {office.feed(stories)}")
    for line in ("set size 2", "mute sourdough", "like distant galaxy"):
        await office.say(line)
    assert "Waiting: it ranks 1 of 5" in await office.say(f"why {office.link(SPACE[0])}")
    posted = headlines(await office.wait(hours=2))
    missed = next(headline for headline in SPACE[:5] if headline not in posted)
    fates = {
        office.link(SPACE[0]) + "?utm_source=x": "Shown on Monday 4 January as no. 1",
        "https://copy.example/1": "Merged",
        office.link(FOOD[0]): "Muted: this desk hides “sourdough”",
        office.link(missed): "Outranked",
        "https://never.example/1": "Not seen",
    }
    for link, fate in fates.items():
        assert fate in await office.say(f"why {link}", "ann")


async def test_an_export_is_safe_in_a_spreadsheet_and_reads_back_whole(office, tmp_path):
    headline = '=HYPERLINK("https://a.example", "click") is a formula'
    await office.say(f"add {office.feed([(headline, 'https://a.example/1', office.now)])}")
    await office.react(cards(await office.wait(hours=2))[0], "👎")
    [file] = (await office.reply("export")).message.files
    assert file.content.decode("utf-8-sig").splitlines()[0] == "posted_at,headline,url,sharer,vote"
    assert b"\"'=HYPERLINK" in file.content
    (tmp_path / "votes.csv").write_bytes(file.content)
    [row] = read_table(tmp_path / "votes.csv", ["headline", "sharer", "vote"])
    assert (row["headline"], row["sharer"], row.vote("vote")) == (headline, "Wire", -1)


async def test_a_bad_setting_changes_nothing(desk):
    before = await desk.say("set")
    faults = {"size 0": "1 to 20", "size ²": "1 to 20", "thread maybe": "on or off", "emoji like": "Give emoji"}
    for value, cause in (faults | {"colour red": "set size <number>", "editors ann": "Mention"}).items():
        assert cause in await desk.say(f"set {value}")
    assert "America/New_York" in await desk.say("schedule 7:00 America/New_Yrok")
    assert await desk.say("set") == before and "08:00 daily (UTC)" in await desk.say("schedule")


async def test_stats_admits_too_few_votes_and_names_a_source_that_is_never_liked(office):
    await office.say(f"add {office.feed(SPACE, 'space')}")
    await office.say(f"add {office.feed(FOOD, 'food')}")
    await office.say("set size 16")
    assert "nothing to measure" in await office.say("stats")
    for card in cards(await office.wait(hours=2)):
        if card.content.headline in SPACE[:4]:
            await office.react(card)
    text = await office.say("stats")
    assert "4 Jan: 4 of 16" in text and "Too few votes" in text and "Never liked: Food (127.0.0.1) (0 of 8)" in text
    assert (await office.reply("stats")).message.files[0].content.startswith(b"\x89PNG")


async def test_part_of_a_name_removes_nothing(desk):
    await desk.say("like stock, bond and commodity markets")
    assert "1 for Wire" in await desk.say("remove ire")
    assert "no such source" in await desk.say("remove finance")
    assert "Wire" in await desk.say("sources") and "commodity" in await desk.say("like list")


@pytest.mark.parametrize("mute", ["zeit.example/", "www.zeit.example/a?b", "*.example", "STRAßE", "--public straße"])
async def test_a_mute_works_however_it_is_written(office, mute):
    await office.say(f"add {office.feed([('Die Straße ist gesperrt', 'https://zeit.example/1', office.now)])}")
    assert "hidden 1 story" in await office.say(f"mute {mute}")


async def test_mute_and_pause_reach_a_digest_that_is_waiting(office):
    await office.say(f"add {office.feed([SPACE[0], FOOD[0]])}")
    for line, expected in (("mute sourdough", SPACE[:1]), ("pause", [])):
        office.chat.channel_fault = Refused("Invite me.")
        await office.wait(hours=2 if expected else 24)
        await office.say(line)
        office.chat.channel_fault = None
        assert headlines(await office.wait(minutes=11)) == expected
        office.feed(SPACE[1:2])


async def test_why_remembers_a_mute_that_has_been_lifted(desk):
    await desk.say("mute sourdough")
    await desk.wait(hours=2)
    await desk.say("unmute sourdough")
    assert "on Monday 4 January this desk was hiding “sourdough”" in await desk.say(f"why {desk.link(FOOD[0])}")


async def test_add_says_why_a_feed_of_old_entries_shows_nothing(office):
    old = [(SPACE[0], "https://a.example/1", office.now - timedelta(days=90))]
    assert "nothing from the last 7 days" in await office.say(f"add {office.feed(old)}")


@pytest.mark.parametrize("link", ["post/1", "#x", "?id=4"])
async def test_a_relative_link_does_not_show_the_feeds_secret_path(office, link):
    address = office.site.serve("/private/s3cret/feed.xml", rss([(SPACE[0], link, office.now)]))
    text = await office.say(f"add {address}")
    assert SPACE[0] in text and "s3cret" not in text
