from dataclasses import replace
from datetime import timedelta

from core.digest.alerts import new_events
from core.domain.chat import ALERT_POSITION, StoryCard
from core.domain.company import Company
from core.store.posts.shown import ShownEvent
from tests.support.tellings import START, story

WATCHED = [Company("Ford")]


def told(headline, hours_ago=0, significance=0.7):
    return replace(story(headline, days=-hours_ago / 24), significance=significance)


def test_a_small_preview_does_not_make_news_old_but_a_big_report_does():
    news = told("Jobless rate climbs to a three-year high")
    for significance, count in ((0.3, 1), (0.7, 0)):
        earlier = told("What to expect from the jobs report", 9, significance)
        assert len(new_events([replace(news, merged=(earlier,))], [], WATCHED, START)) == count


def test_a_watched_companys_entry_into_an_old_event_is_news_unless_that_was_alerted():
    strike, entry = told("Car workers walk out at Stellantis plants", 9), told("Strike spreads to Ford's largest plant")
    event = replace(strike, merged=(entry,))
    [new] = new_events([event], [], WATCHED, START)
    assert [telling.id for telling in new.tellings] == [entry.id]
    assert new_events([event], [], [], START) == []
    alert = ShownEvent(strike, START - timedelta(hours=9), True, StoryCard(strike.headline, "", [], ALERT_POSITION))
    assert new_events([event], [alert], WATCHED, START) == []
