from datetime import timedelta

import pytest

from core.digest.snapshot import fair_quota
from tests.support.office import FOOD, SPACE, headlines


@pytest.mark.parametrize(
    ("counts", "quota"), [([], 100), ([40, 60], 100), ([3, 900], 97), ([10, 500, 900], 45), ([200] * 4, 25)]
)
def test_what_small_sources_leave_is_split_among_the_large(counts, quota):
    assert fair_quota(counts, 100) == quota


async def test_a_firehose_crowds_out_no_other_source_and_its_cut_is_told(stored, monkeypatch):
    monkeypatch.setattr("core.digest.snapshot.MOST_SHARES", 5)
    await stored.say(f"add {stored.feed(FOOD[:2], 'blog')}")
    stored.now += timedelta(minutes=1)
    await stored.say(f"add {stored.feed(SPACE, 'firehose')}")
    assert "Cut: its source brought more" in await stored.say(f"why {stored.link(SPACE[7])}")
    await stored.say("set size 4")
    posted = await stored.wait(hours=2)
    assert "I ranked the latest 3 from Firehose (127.0.0.1) (8)" in posted[0].text
    [passed_over] = {*FOOD[:2], *SPACE[:3]} - set(headlines(posted))
    assert "Outranked" in await stored.say(f"why {stored.link(passed_over)}")
    assert "Cut: it was not ranked on Monday" in await stored.say(f"why {stored.link(SPACE[7])}")


async def test_a_watched_companys_story_is_never_cut(office, monkeypatch):
    monkeypatch.setattr("core.digest.snapshot.MOST_SHARES", 2)
    news = "Intel profit jumps 40%, beating forecasts"
    await office.say(f"add {office.feed([*SPACE[:4], news])}")
    await office.say("watch Intel")
    assert sorted(headlines(await office.wait(hours=2))) == sorted([*SPACE[:2], news])
