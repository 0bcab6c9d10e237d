import asyncio
import re
import threading
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from core.domain.links import domain_of
from core.jobs import reading
from core.sources.arrivals import Arrival
from core.sources.types import HACKER_NEWS, Entry, Poll, Source
from core.store.desk import desks, watchlist
from core.store.news import readings, sources, stories
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, cards


@pytest.fixture
def small_turns(monkeypatch):
    monkeypatch.setattr(reading, "SLICE", 2)
    monkeypatch.setattr(reading, "A_TURN", 4)


def listen(office, monkeypatch, identity=None, fails_after=None):
    """Notes each batch of headlines that is read. With `identity`, the model becomes one with another space."""
    models, batches = office.newsroom.services.models, []
    read, shuffled = models.read, np.random.default_rng(0).permutation(384)

    def noting(items, *others):
        if len(batches) == fails_after:
            raise MemoryError
        batches.append([item.headline for item in items])
        found = read(items, *others)
        return [replace(each, encoder=identity, vector=each.vector[shuffled]) for each in found] if identity else found

    monkeypatch.setattr(models, "read", noting)
    if identity:
        monkeypatch.setattr(models, "reader_identity", lambda: identity)
    return batches


async def test_add_answers_before_all_is_read_and_each_story_is_read_once(office, monkeypatch, small_turns):
    batches = listen(office, monkeypatch)
    assert "Still reading 12 more stories" in await office.say(f"add {office.feed(SPACE + FOOD)}")
    await asyncio.gather(office.say("preview"), office.wait(minutes=1), office.say("preview"))
    assert "16 new stories" in (await office.wait(hours=2))[0].text
    assert sorted(headline for batch in batches for headline in batch) == sorted(SPACE + FOOD)
    assert max(map(len, batches)) == 2


async def test_add_on_a_busy_desk_reads_nothing_before_it_answers(office, monkeypatch):
    monkeypatch.setattr("core.commands.sources.following.MOST_PREVIEWED", len(SPACE))
    await office.say(f"add {office.feed(SPACE)}")
    batches = listen(office, monkeypatch)
    assert "I am reading the new stories" in await office.say(f"add {office.feed(FOOD, 'food')}")
    assert not batches
    assert "16 new stories" in (await office.wait(hours=2))[0].text


async def test_a_desk_with_much_to_read_lets_anothers_digest_pass_and_misses_nothing(office, monkeypatch, small_turns):
    await office.say(f"add {office.feed(SPACE + FOOD)}")
    await office.say(f"add {office.feed(['Kite festival returns to the beach'], 'blog')}", place=ELSEWHERE)
    monkeypatch.setattr(office.newsroom.services.reader, "read_everything", lambda lane: asyncio.sleep(0))
    await office.wait(hours=1, minutes=59)
    posted = await office.wait(minutes=1)
    assert posted[0].place == ELSEWHERE
    assert "of 16 new stories" in next(sent.text for sent in posted if sent.place == HERE)


async def test_commands_are_answered_while_digests_and_bulk_reading_stand_still(office, small_turns):
    await office.say(f"add {office.feed(SPACE + FOOD)}")
    await office.say("like astronomy")
    released = threading.Event()
    stuck = asyncio.create_task(office.newsroom.services.background.run(released.wait))
    digest = asyncio.create_task(office.wait(hours=2))
    try:
        async with asyncio.timeout(60):
            for line in ("score A new comet", "preview", "why galaxy", "search galaxy", "recap"):
                assert re.search("comet|galaxy", await office.say(line))
        assert not office.chat.sent
    finally:
        released.set()
    await stuck
    assert cards(await digest)


async def test_under_a_new_reader_a_desk_forgets_nothing_and_sees_no_repeat(stored, monkeypatch, small_turns):
    await stored.say(f"add {stored.feed(SPACE[:4] + FOOD[:4])}")
    for card in cards(await stored.wait(hours=2)):
        await stored.react(card, "👍" if card.content.headline in SPACE else "👎")
    stored.feed([(SPACE[0], "https://copy.example/1", stored.now), SPACE[4], FOOD[4]])
    await stored.wait(hours=1)
    before = await stored.say("preview")
    assert "which you liked" in before and "from 2 new stories" in before

    # The first process dies in mid-reading.
    await stored.restart()
    listen(stored, monkeypatch, "second", fails_after=1)
    await stored.wait()
    assert len(stored.db.read_now(readings.unread_among, "second", range(99))) == 9
    assert (
        sum(each.is_read for each in stored.db.read_now(stories.seen_since, 1, stored.now - timedelta(1), 99, "second"))
        == 2
    )

    await stored.restart()
    batches = listen(stored, monkeypatch, "second")
    assert await stored.say("preview") == before
    await stored.wait()
    assert sum(map(len, batches)) == 9 and not stored.db.read_now(readings.next_unread, "second", 1)


async def test_another_desks_unread_story_costs_a_desk_no_search_of_its_own(stored, monkeypatch):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    await stored.say(f"add {stored.feed(SPACE[1:2], 'other')}", place=ELSEWHERE)
    await stored.wait(hours=2)
    reader = stored.newsroom.services.models.reader_identity()

    def concerned(reader):
        return [stored.db.read_now(readings.may_concern, reader, desk_id) for desk_id in (1, 2)]

    assert concerned(reader) == [False, False]
    arrival = Arrival(Entry(SPACE[2], "https://a.example/1", "a.example"), stored.now)
    stored.db.write_now(stories.add_shares, 1, [arrival], stored.now)
    assert concerned(reader) == [True, False]
    await stored.say("remove other", place=ELSEWHERE)
    assert concerned("another") == [True, True]  # The second desk still has what it was shown.


async def test_a_reading_authors_and_a_discussion_are_stored_whole(stored):
    await stored.say(f"add {stored.feed([])}")
    entry = Entry(SPACE[0], "https://a.example/1", "a.example", "It is far.")
    extras = {"authors": ("A One", "Two, B"), "discussion": "https://forum.example/7"}
    arrivals = [Arrival(replace(entry, **extras), stored.now), Arrival(entry, stored.now)]
    stored.db.write_now(stories.add_shares, 1, arrivals, stored.now, only_for=1)
    models = stored.newsroom.services.models
    [read] = models.read([reading.scorer_item(entry.headline, entry.url, entry.domain)], [entry.summary])
    read = replace(read, significance=0.8125, profile=(0.25, 0.75, *[0.0] * 9))
    stored.db.write_now(readings.save, {1: read})

    full, bare = stored.db.read_now(stories.with_ids, 1, [1, 2], read.encoder)
    assert (full.significance, full.profile, full.kind) == (0.8125, read.profile, "opinion")
    assert (full.authors, full.discussion) == tuple(extras.values())
    assert (bare.authors, bare.discussion, bare.is_read) == ((), "", False)


async def test_mentions_are_labelled_in_turns_and_again_after_a_rescan(stored, small_turns):
    news = [f"Intel opens a plant in {city}" for city in ("Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi")]
    await stored.say(f"add {stored.feed(news)}")
    await stored.say("watch Intel")
    stored.db.write_now(watchlist.rescan, 1)
    services, desk = stored.newsroom.services, stored.db.read_now(desks.get, 1)
    assert len(stored.db.read_now(watchlist.labels_since, 1, stored.now)) == 6
    for labelled in (4, 6):
        assert await services.reader.take_turn(desk, stored.now, services.background) == (labelled == 6)
        assert len(stored.db.read_now(watchlist.labelled, 1)) == labelled


@pytest.mark.parametrize("source", [HACKER_NEWS, Source("feed", "https://hnrss.org/best", "Best")])
async def test_the_scorer_runs_only_once_a_desk_follows_hacker_news(stored, source):
    models = stored.newsroom.services.models
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    stored.db.write_now(sources.follow, 1, source, Poll(), stored.now)
    await stored.say(f"add {stored.feed(FOOD[:1], 'kitchen')}")

    before, after = stored.db.read_now(stories.with_ids, 1, [1, 2], models.reader_identity())
    assert before.chance == pytest.approx(models.scorer().usual_rate)
    [chance] = models.scorer().chances([reading.scorer_item(after.headline, after.url, after.domain)])
    assert after.chance == pytest.approx(chance) != before.chance


@pytest.mark.parametrize("restarts", [False, True])
async def test_only_the_serving_scorers_chances_count_and_no_story_is_read_again(stored, monkeypatch, restarts):
    await stored.say(f"add {stored.feed(SPACE[:2])}")
    await stored.say("pause")
    await stored.wait(days=3)
    stored.feed(FOOD[:2])
    await stored.wait(hours=1)
    await stored.say("preview")
    models = stored.newsroom.services.models
    shipped, own = models.scorer(), replace(models.scorer(), usual_rate=0.01)
    models.versions.promote("frontpage", models.versions.add("frontpage", own.save, {}).number)
    if restarts:
        await stored.restart()
    batches = listen(stored, monkeypatch)

    def ranked():
        pool = stored.newsroom.services.pools.pool(stored.db.read_now(desks.get, 1), stored.now)
        return {each.story.headline: each.story.chance for each in pool.ranked}

    assert "front-page chance" not in await stored.say("preview")
    assert ranked() == dict.fromkeys(SPACE[:2] + FOOD[:2], 0.01)
    await stored.wait(minutes=1)
    items = [reading.scorer_item(each, stored.link(each), domain_of(stored.link(each))) for each in FOOD[:2]]
    scored = dict(zip(FOOD[:2], own.chances(items), strict=True))
    assert ranked() == pytest.approx(dict.fromkeys(SPACE[:2], 0.01) | scored, abs=1e-3)

    models.versions.roll_back("frontpage")
    await stored.wait(minutes=1)
    assert set(ranked().values()) == {shipped.usual_rate}
    assert not batches
