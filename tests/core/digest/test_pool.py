from unittest.mock import Mock

import pytest
from sqlalchemy import event

from core.digest import feedback, pool
from core.digest.compose import compose
from core.digest.pool import Pools
from core.ranking.reasons import fit_of
from core.store.desk import desks
from core.store.news import pages
from models.taste import model
from tests.support.office import ELSEWHERE, FOOD, SPACE, cards


def spy(monkeypatch, name, module=pool):
    monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
    return getattr(module, name)


async def test_asking_writes_nothing_and_one_pool_gives_one_digest(office):
    await office.say(f"add {office.feed([*SPACE[:3], 'Intel profit jumps 40%, beating forecasts'])}")
    await office.say("watch Intel")
    statements = []
    event.listen(office.db.engine, "before_cursor_execute", lambda *given: statements.append(given[2].split()[0]))
    for line in ("preview", "why galaxy", "watch Intel list", "score A new comet"):
        assert "fault" not in await office.say(line)
    assert set(statements) == {"BEGIN", "SELECT"}

    ranked = office.newsroom.services.pools.pool(office.db.read_now(desks.get, 1), office.now)
    statements.clear()
    assert compose(ranked) == compose(ranked) and statements == []


async def test_events_and_taste_are_kept_until_their_inputs_change(office, monkeypatch):
    await office.say(f"add {office.feed(SPACE[:4] + FOOD[:4])}")
    await office.say("set size 2")
    first, second = cards(await office.wait(hours=2))
    await office.react(first)
    before = await office.say("preview")
    grouping, fitting = spy(monkeypatch, "group_events"), spy(monkeypatch, "_ridge", model)

    async def work_after(line):
        await office.say(line)
        return grouping.call_count, fitting.call_count

    assert await office.say("preview") == before
    assert await work_after("score A new comet") == (0, 0)
    await office.react(second, "👎")
    assert await work_after("preview") == (0, 1)
    await office.react(second, "👎", added=False)
    assert await office.say("preview") == before
    await office.say("like gardening")
    assert await work_after("preview") == (0, 3)
    await office.say("mute sourdough")
    assert await work_after("preview") == (1, 3)
    office.feed(SPACE[4:5])
    await office.wait(hours=1)
    assert await work_after("preview") == (2, 4)


@pytest.mark.parametrize("landmarks", [5, 192])
async def test_after_any_change_a_kept_pool_is_the_one_that_a_fresh_process_finds(stored, monkeypatch, landmarks):
    for module in (pool, model):
        monkeypatch.setattr(module, "FEWEST_LANDMARKS", landmarks)
    await stored.say(f"add {stored.feed(SPACE[:6] + FOOD)}")
    await stored.say("set size 3")
    first, second, _ = cards(await stored.wait(hours=2))
    services, fitting = stored.newsroom.services, spy(monkeypatch, "_ridge", model)

    def check():
        desk = stored.db.read_now(desks.get, 1)
        services.pools.pool(desk, stored.now)
        fits = fitting.call_count
        kept, fresh = (each.pool(desk, stored.now) for each in (services.pools, Pools(stored.db, services.models)))
        assert fitting.call_count == fits + 1
        assert [each.story.id for each in kept.ranked] == [each.story.id for each in fresh.ranked]
        assert [each.score for each in kept.ranked] == pytest.approx([each.score for each in fresh.ranked], abs=1e-5)
        assert [post.content for post in compose(kept).posts] == [post.content for post in compose(fresh).posts]
        story = fresh.ranked[4].story
        assert fit_of(kept.taste, story).percentile is not None
        assert fit_of(kept.taste, story) == fit_of(fresh.taste, story)
        return story

    await stored.react(first)
    check()
    await stored.react(second, "👎", member="bob")
    check()
    for line in ("like gardening", "mute sourdough", f"add {stored.feed(SPACE[6:], 'second')}"):
        await stored.say(line)
        story = check()
    fuller_id = stored.db.write_now(pages.record, 1, story.id, "Prices rose in the spring, a survey finds.", stored.now)
    services.reader.read([fuller_id])
    check()
    await stored.wait(hours=13)  # Silence now counts.
    check()


async def test_among_many_stories_a_new_one_waits_for_the_hour_but_a_vote_counts_at_once(office, monkeypatch):
    monkeypatch.setattr(feedback, "BACKGROUND_EXAMPLES", 4)
    await office.say(f"add {office.feed(SPACE)}")
    await office.say("set size 2")
    first, second = cards(await office.wait(hours=2))
    await office.react(first)
    fitting = spy(monkeypatch, "_ridge", model)

    async def fits_so_far():
        await office.say("score A new comet")
        return fitting.call_count

    assert await fits_so_far() == 1
    office.feed(FOOD[:1])
    await office.wait(minutes=40)
    assert FOOD[0] in await office.say("why sourdough") and await fits_so_far() == 1
    await office.react(second, "👎")
    assert await fits_so_far() == 2
    await office.wait(minutes=20)
    assert await fits_so_far() == 3


async def test_what_is_kept_is_bounded(office, monkeypatch):
    monkeypatch.setattr(pool, "KEPT_IN_EVENTS", pool.UPKEEP_OF_AN_ENTRY + 3)
    await office.restart()
    await office.say(f"add {office.feed(SPACE[:3])}")
    await office.say(f"add {office.feed(FOOD[:5], 'food')}", place=ELSEWHERE)
    grouping = spy(monkeypatch, "group_events")
    await office.say("preview", place=ELSEWHERE)
    assert grouping.call_count == 0
    await office.say("preview")
    assert grouping.call_count == 1


async def test_a_namesake_gains_nothing_from_likes_of_the_company(office):
    spies, ignored = "Spy chiefs share intel on missile plot with allies", "Senate intel committee meets on Tuesday"
    await office.say(f"add {office.feed(['Intel profit jumps 40%, beating forecasts', spies, ignored, *FOOD])}")
    for liked in ("Intel", "Intel chips", "Intel earnings"):
        await office.say(f"like {liked}")

    async def lifted():
        found = await office.newsroom.services.from_pool(
            office.db.read_now(desks.get, 1), office.now, lambda pool: pool
        )
        return {each.story.headline for each in found.ranked if each.fit > 0}

    before = await lifted()
    await office.say("watch Intel ignore: senate intel")
    assert before - await lifted() == {spies, ignored}
    await office.say("set size 20")
    [card] = [card for card in cards(await office.wait(hours=2)) if card.content.headline == spies]
    assert "interest" not in card.text and "liked" not in card.text
