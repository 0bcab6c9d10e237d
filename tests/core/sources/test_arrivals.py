from dataclasses import replace
from datetime import UTC, datetime, timedelta

from core.sources.arrivals import MARK_BYTES, REMEMBERED, UNDATED_SAMPLE, Memory, arrivals
from core.sources.syndication.identity import distinguish
from core.sources.types import Entry

NOW = datetime(2027, 1, 4, tzinfo=UTC)
DAY = timedelta(days=1)


def entry(name, date=None, link=None, item_id=""):
    return Entry(f"Story {name}", link or f"https://a.example/{name}", "a.example", published_at=date, item_id=item_id)


def news_of(*polls, apart=DAY):
    """The names that each poll brings."""
    memory, found = Memory(), []
    for n, entries in enumerate(polls):
        news, memory = arrivals(memory, distinguish(entries, "Wire", []), NOW + n * apart)
        found.append([arrival.entry.headline.removeprefix("Story ") for arrival in news])
    return found


def test_a_new_date_guid_or_spelling_of_the_link_is_no_news():
    again = entry("a", NOW + DAY, "http://www.a.example/a?utm_source=x", item_id="changed")
    assert news_of([entry("a", NOW)], [again]) == [["a"], []]


def test_a_long_feeds_backlog_is_never_news_even_when_it_is_redated():
    backlog = [entry(n, NOW - (10 + n) * DAY) for n in range(300)]
    assert news_of([entry("new", NOW), *backlog], [entry(3, NOW + DAY)]) == [["new"], []]


def test_an_undated_feed_starts_with_its_top_few():
    first, second = news_of([entry(n) for n in range(200)], [entry("new"), *(entry(n) for n in range(199))])
    assert (len(first), second) == (UNDATED_SAMPLE, ["new"])


def test_old_items_that_slide_back_in_are_no_news():
    dated = news_of([entry("a", NOW)], [entry("a", NOW), entry("old", NOW - 90 * DAY)])
    undated = news_of([entry("b")], [entry("c"), entry("b")], [entry("b"), entry("older")])
    assert (dated[-1], undated[-1]) == ([], [])


def test_an_undated_feed_may_grow_at_its_end():
    assert news_of([entry("a")], [entry("a"), entry("b")])[-1] == ["b"]


def test_equal_and_unordered_dates_lose_nothing():
    later = [entry("a", NOW), entry("b", NOW), entry("c", NOW - DAY)]
    assert news_of([entry("a", NOW)], later)[-1] == ["b", "c"]


def test_a_future_date_counts_as_now_and_once():
    entries = [entry("soon", NOW + timedelta(hours=5)), entry("far", NOW + 900 * DAY)]
    news, _ = arrivals(Memory(), entries, NOW)
    assert [arrival.dated_at for arrival in news] == [NOW, NOW]
    assert news_of(entries, entries)[-1] == []


def test_what_appeared_during_a_long_outage_is_news():
    assert news_of([], [entry("a", NOW + DAY)], apart=12 * DAY)[-1] == ["a"]


def test_memory_is_bounded():
    memory = Memory()
    for day in range(5):
        _, memory = arrivals(memory, [entry(f"{day}-{n}") for n in range(1000)], NOW)
    assert len(memory.marks) == (REMEMBERED + 1000) * MARK_BYTES


def test_an_undated_entry_with_an_edited_headline_is_no_news_unless_entries_share_one_link():
    page = "https://a.example/changes"
    assert news_of([entry("a", link=page)], [entry("a (updated)", link=page)])[-1] == []
    notes = [entry(name, link=page) for name in "cba"]
    assert news_of(notes[1:], notes)[-1] == ["c"]
    assert news_of(notes[2:], notes, notes[:1]) == [["a"], ["c", "b"], []]


def test_an_undated_link_with_other_words_and_another_id_is_news():
    april, may = (entry(month, link="https://a.example/jobs", item_id=month) for month in ("April", "May"))
    assert news_of([april], [may], [may]) == [["April"], ["May"], []]


def test_any_number_of_new_undated_entries_is_news():
    burst = [entry(n) for n in range(300)]
    assert len(news_of([entry("a")], [*burst, entry("a")])[-1]) == len(news_of([entry("a")], burst)[-1]) == 300


def test_a_site_that_changes_all_its_links_brings_only_its_new_entries():
    def listing(token, count):
        return [entry(n, link=f"https://a.example/{n}?visit={token}") for n in reversed(range(count))]

    assert news_of(listing("x", 120), listing("y", 121), listing("z", 121))[1:] == [["120"], []]


def test_one_headline_on_new_pages_is_news_each_time():
    assert news_of(*([entry("a", link=f"https://a.example/{n}")] for n in range(3))) == [["a"]] * 3


def test_entries_on_one_page_are_known_whichever_of_id_and_date_changes():
    def listing(item_id, date):
        return [entry(name, date, "https://a.example/all", f"{name}{item_id}") for name in "ab"]

    polls = listing(1, NOW), listing(2, NOW), listing(2, NOW + 2 * DAY), listing(3, NOW + 3 * DAY)
    assert news_of(*polls) == [["a", "b"], [], [], []]


def test_a_second_event_under_the_same_link_and_words_is_news_with_a_key_of_its_own():
    first, second = (entry("outage", NOW + n * 21 * DAY, item_id=str(n)) for n in range(2))
    for later in ([second], [second, first]):
        _, memory = arrivals(Memory(), [first], NOW)
        [arrival], memory = arrivals(memory, distinguish(later, "Wire", []), NOW + 21 * DAY)
        assert (arrival.entry.item_id, arrival.entry.link_key != first.link_key) == ("1", True)
        assert arrivals(memory, distinguish(later, "Wire", []), NOW + 22 * DAY)[0] == []


def test_a_site_rebuilt_with_new_ids_and_dates_brings_nothing():
    builds = ([entry(n, NOW + build * 30 * DAY, item_id=f"{build}-{n}") for n in range(9)] for build in range(2))
    assert news_of(*builds, apart=30 * DAY)[-1] == []


def test_an_unreadable_date_is_not_taken_for_today_unless_the_entry_has_just_appeared():
    old, new = (replace(entry(name), date_unreadable=True) for name in ("old", "new"))
    assert news_of([old, entry("a", NOW)], [new, old]) == [["a"], ["new"]]
