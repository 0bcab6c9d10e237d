"""Feeds of the kinds that trip feed readers, followed through chat commands to the digest."""

from datetime import timedelta
from email.utils import format_datetime

import pytest

from tests.support.office import FOOD, MONDAY, SPACE, cards, headlines
from tests.support.web import Reply, rss

PAGE = "https://vendor.example/notices"


def item(title, link="", guid="", date=MONDAY, text=""):
    date = date if isinstance(date, str) else format_datetime(date)
    return (
        f"<item><title>{title}</title><link>{link}</link><guid isPermaLink='false'>{guid}</guid>"
        f"<pubDate>{date}</pubDate><description>{text}</description></item>"
    )


def serve(office, *items, title="Notices"):
    return office.site.serve("/feed", f"<rss><channel><title>{title}</title>{''.join(items)}</channel></rss>")


async def first_digest(office, *items, **feed):
    await office.say(f"add {serve(office, *items, **feed)}")
    return await office.wait(hours=2)


@pytest.mark.parametrize(
    "identity", [(PAGE, "id-{}"), (PAGE, ""), (PAGE + "#note-{}", ""), ("", "id-{}"), ("", "")], ids=str
)
async def test_items_that_share_a_link_or_have_none_are_each_a_story_once(office, identity):
    items = [item(title, *(each.format("abcd"[n]) for each in identity)) for n, title in enumerate(SPACE[:4])]
    assert sorted(headlines(await first_digest(office, *items[1:]))) == sorted(SPACE[1:4])
    serve(office, *items)
    assert headlines(await office.wait(days=1)) == SPACE[:1]


async def test_a_letter_without_a_link_is_shown_with_its_text(office):
    [card] = cards(await first_digest(office, item("Weekly letter", text="Freight rates doubled within a month.")))
    assert "Freight rates doubled within a month." in card.text


async def test_new_guids_for_the_same_items_are_no_news(office):
    links = [PAGE, PAGE, f"{PAGE}/own", ""]
    await first_digest(office, *(item(SPACE[n], link, f"a{n}") for n, link in enumerate(links)))
    serve(office, *(item(SPACE[n], link, f"b{n}") for n, link in enumerate(links)))
    assert headlines(await office.wait(days=1)) == []


async def test_a_status_page_shows_the_resolution_and_the_same_trouble_weeks_later(office):
    trouble, resolved = "Investigating: delayed payouts", "Resolved: delayed payouts"
    posted = await first_digest(
        office, item(resolved, PAGE, "2"), item(trouble, PAGE, "1", MONDAY - timedelta(hours=2))
    )
    assert resolved in headlines(posted)
    office.now += timedelta(days=20)
    serve(office, item(trouble, PAGE, "3", office.now))
    assert headlines(await office.wait(days=1)) == [trouble]


async def test_a_link_reused_for_the_next_months_report_is_news(office):
    await first_digest(office, item("Inflation figures for June", PAGE))
    serve(office, item("Inflation figures for July", PAGE, date=MONDAY + timedelta(hours=20)))
    assert headlines(await office.wait(days=1)) == ["Inflation figures for July"]


async def test_a_publisher_behind_googles_redirect_can_be_muted(office):
    links = [f"https://www.google.com/url?sa=t&amp;url=https://{site}.example/a&amp;usg=A" for site in ("one", "two")]
    await office.say(f"add {serve(office, item(SPACE[0], links[0]), item(FOOD[0], links[1]))}")
    await office.say("mute one.example")
    assert [card.content.url for card in cards(await office.wait(hours=2))] == ["https://two.example/a"]


async def test_only_items_whose_dates_can_be_recent_are_posted(office):
    dates = ["zo, 03 jan 2027 10:00:00 +0100", "03/01/2027 02:02:33 PM", "do, 15 okt 2026 10:00:00 +0200", "long ago"]
    posted = await first_digest(office, *(item(SPACE[n], f"{PAGE}/{n}", date=date) for n, date in enumerate(dates)))
    assert sorted(headlines(posted)) == sorted(SPACE[:2])


async def test_a_server_that_always_answers_304_is_asked_outright_within_hours(office):
    listed = [(SPACE[0], f"{PAGE}/1", MONDAY)]

    def stubborn(request):
        return Reply(status=304) if request.headers["If-None-Match"] else Reply(rss(listed), headers={"ETag": "1"})

    await office.say(f"add {office.site.serve('/feed', stubborn)}")
    await office.wait(hours=2)
    listed.insert(0, (FOOD[0], f"{PAGE}/2", office.now))
    for _ in range(6):
        await office.wait(minutes=31)
    assert headlines(await office.wait(hours=21)) == FOOD[:1]


async def test_a_session_in_the_links_adds_no_rows_and_a_pages_own_parameters_are_posted(office):
    def listing(request):
        session = len(office.site.requests)
        return rss([(SPACE[n], f"{PAGE}/{n};jsessionid=A{session}?ref=main", MONDAY) for n in range(2)])

    await office.say(f"add {office.site.serve('/feed', listing)}")
    posted = await office.wait(hours=2)
    assert sorted(card.content.url for card in cards(posted)) == [f"{PAGE}/{n}?ref=main" for n in range(2)]
    await office.wait(hours=1)
    assert office.row_counts()["stories"] == 2


async def test_a_sections_page_names_the_feed_that_was_passed_over(office):
    office.site.serve("/all", rss([(FOOD[0], f"{PAGE}/1")], "Everything"))
    office.site.serve("/space/feed", rss([(SPACE[0], f"{PAGE}/2")], "Space"))
    links = "".join(f'<link type="application/rss+xml" href="{path}">' for path in ("/all", "/space/feed"))
    reply = await office.say(f"add {office.site.serve('/space/', f'<html>{links}')}")
    assert "Following Space" in reply and "Everything" in reply


async def test_a_feed_titled_like_another_site_shows_its_links_domain(office):
    [card] = cards(await first_digest(office, item(SPACE[0], "https://post.example/1"), title="dailypost.example"))
    assert "  post.example via" in card.text


async def test_why_finds_a_story_by_the_page_that_it_shares(office):
    await first_digest(office, item(SPACE[0], PAGE, "1"), item(FOOD[0], PAGE, "2"))
    reply = await office.say(f"why {PAGE}")
    assert SPACE[0] in reply or FOOD[0] in reply


async def test_a_burst_of_undated_items_in_a_known_feed_is_stored_whole(office):
    await office.say(f"add {office.feed([(SPACE[0], PAGE)])}")
    office.feed([(f"Notice {n}", f"{PAGE}/{n}") for n in range(101)])
    await office.wait(hours=1)
    assert office.row_counts()["stories"] == 102


async def test_a_companys_filings_stay_apart_and_tomorrows_is_news(office):
    def filing(number, date):
        return item("6-K - Report of foreign issuer", f"{PAGE}/{number}-index.htm", number, date)

    filings = [filing(n, MONDAY - timedelta(hours=n)) for n in (1, 2, 30)]
    company, headline = "HARBOUR PLC (0000000042)", "HARBOUR PLC: 6-K - Report of foreign issuer"
    assert headlines(await first_digest(office, *filings, title=company)) == [headline] * 3
    serve(office, filing(4, MONDAY + timedelta(hours=20)), *filings, title=company)
    assert headlines(await office.wait(days=1)) == [headline]
