import itertools
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.story import NO_VECTOR, Share
from core.events.grouping import as_event
from core.events.publishers import Feeds, outlets_of
from models.events import model
from tests.support.tellings import groups, ids, merge, reading, same_story, story

EVENTS = [
    [
        "Microsoft to acquire Activision Blizzard for $68.7 billion",
        "Microsoft buys Activision Blizzard in $69bn deal",
        "Microsoft is buying Activision Blizzard",
        "UPDATE 2-Microsoft to buy 'Call of Duty' maker Activision for $68.7 bln",
        "Activision Blizzard to be acquired by Microsoft",
        "Microsoft agrees to buy game publisher Activision Blizzard",
    ],
    [
        "Fed raises interest rates by a quarter point",
        "Federal Reserve hikes rates by a quarter point to fight inflation",
        "Fed lifts interest rates again",
        "The Fed just raised interest rates by 0.25%",
        "US Federal Reserve raises rates by quarter of a percentage point",
    ],
    [
        "Meta lays off 11,000 employees",
        "Meta to cut 11,000 jobs",
        "Facebook parent Meta cuts more than 11,000 jobs",
        "Meta is laying off 13% of its staff",
    ],
    [
        "Nvidia beats earnings estimates as data center revenue soars",
        "Nvidia earnings top forecasts on data center demand",
        "Nvidia tops quarterly estimates as data center sales surge",
        "Nvidia's data center revenue jumps, beating Wall Street estimates",
    ],
    [
        "EU fines Apple €1.8 billion over music streaming rules",
        "Apple hit with €1.8bn EU fine in music streaming case",
        "Apple fined 1.8 billion euros by European Commission after Spotify complaint",
    ],
    [
        "Tesla recalls 2 million cars over Autopilot safety",
        "Tesla recalls more than 2 million vehicles to fix Autopilot",
        "Tesla to recall 2m cars over Autopilot concerns",
        "Two million Teslas recalled over Autopilot defect",
        "Tesla recalls nearly all US vehicles over Autopilot",
        "Tesla issues Autopilot recall for 2 million vehicles",
    ],
    ["Python 3.13 released", "Python 3.13.0 is now available", "Python 3.13", "Announcing Python 3.13"],
]


@pytest.mark.parametrize("tellings", EVENTS, ids=lambda tellings: tellings[0][:20])
def test_outlets_on_one_event_become_one_story_that_never_returns_as_news(tellings):
    stories = [story(headline, days=hour / 24) for hour, headline in enumerate(tellings)]
    assert groups(stories) == [set(tellings)]
    [event] = merge(stories)
    assert set(event.shares) == {s.shares[0] for s in stories}
    assert merge([story(tellings[1], days=1)], shown=[event]) == []
    # Other words a day later might be a new turn. In doubt it is kept, but only as a retelling.
    assert all(late.retold == 1 for late in merge([story(tellings[-1], days=1)], shown=merge(stories[:-1])))


def test_events_keep_their_order():
    stories = [story(headline) for row in itertools.zip_longest(*EVENTS) for headline in row if headline]
    assert groups(stories) == [set(tellings) for tellings in EVENTS]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Python 3.12 released", "Python 3.13 released"),
        ("Django 5.1 released", "Django 5.10 released"),
        ("Django 5.1 released", "Django 5.1.1 released"),
        ("Linux 6.9 released", "Linux 6.9-rc1 released"),
        ("OpenAI announces GPT-4", "OpenAI announces GPT-4o"),
        ("Apple unveils the iPhone 15", "Apple unveils the iPhone 16"),
        ("OpenAI announces GPT-4", "OpenAI announces GPT-4 Turbo"),
        ("Writing a chess engine in Zig, part 2/3", "Writing a chess engine in Zig, part 3/3"),
        ("Cash Burn Is A Worry At Riot (NASDAQ:RIOT)", "Cash Burn Is A Worry At Sangamo (NASDAQ:SGMO)"),
        ("EU fines Apple €1.8 billion", "Meta fined €1.8 billion by the EU"),
        ("Acme raises $5 million in seed funding", "Acme raises $5 billion in seed funding"),
        ("Tesla recalls 12,000 cars over brakes", "Tesla recalls 120,000 cars over brakes"),
        ("Intel third-quarter revenue beats estimates", "Intel Q4 revenue beats estimates"),
        ("State of JavaScript survey results (2022)", "State of JavaScript survey results (2023)"),
        ("Writing a compiler in Zig", "Writing a compiler in Zig, part 2"),
        ("Google to lay off 10,000 employees", "Amazon to lay off 10,000 employees"),
        ("Target cuts its full-year forecast", "Gap cuts its full-year forecast"),
        ("EU Opens Antitrust Probe Into Meta", "EU Opens Antitrust Probe Into Apple"),
        ("Bank of America raises its dividend", "Bank of Montreal raises its dividend"),
        ("A fast JSON parser in C++", "A fast JSON parser in C#"),
        ("Boeing names new chief executive officer", "Boeing names new chief financial officer"),
        ("Fed raises interest rates", "Fed cuts interest rates"),
        ("Fed holds interest rates steady", "Fed cuts interest rates"),
        ("Nvidia beats earnings estimates", "Nvidia misses earnings estimates"),
        ("Tesla shares +5% after earnings", "Tesla shares -5% after earnings"),
        ("Tesla shares rise as deliveries fall", "Tesla shares fall as deliveries rise"),
        ("FDA approves Biogen's Alzheimer's drug", "FDA rejects Biogen's Alzheimer's drug"),
        ("Jury finds Samsung guilty of patent infringement", "Jury finds Samsung not guilty of patent infringement"),
        ("Disney will sell ESPN", "Disney won't sell ESPN"),
        ("Apple sues Qualcomm over patents", "Qualcomm sues Apple over patents"),
        ("Why we moved from Python to Rust", "Why we moved from Rust to Python"),
        ("Links", "Links"),
        ("Weekly thread", "Weekly Thread"),
        ("v2.0.0", "v2.0.0"),
        ("Release notes for March", "Release notes for March"),
        ("", ""),
        ("Vláda schválila zvýšenie dôchodkov", "Vláda neschválila zvýšenie dôchodkov"),
    ],
)
def test_headlines_that_differ_in_what_matters_stay_apart(one, other):
    a, b = story(one), story(other)
    assert not same_story(a, b)
    assert len(merge([a, b])) == 2
    assert ids(merge([b], shown=[a])) == ids([b])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Show HN: A tiny Lisp for microcontrollers", "A Tiny Lisp For Microcontrollers (2021)"),
        ("Vláda schválila zvýšenie dôchodkov", "VLÁDA schválila zvýšenie dôchodkov!"),
        ("中央银行宣布再次提高利率", "中央银行宣布再次提高利率"),
        ("Firefox 130", "Firefox 130"),
        (".NET 9", ".NET 9"),
    ],
)
def test_the_same_words_are_one_story_for_three_days_only(one, other):
    assert same_story(story(one), story(other, days=3))
    assert merge([story(other, days=2)], shown=[story(one, vector=NO_VECTOR)]) == []
    assert not same_story(story(one), story(other, days=3.1))
    assert len(merge([story(other, days=21)], shown=[story(one)])) == 1


@pytest.mark.parametrize("headline", ["Tesla daily discussion", "Wall St opens higher"])
def test_a_recurring_headline_is_news_each_day(headline):
    assert same_story(story(headline), story(headline, days=0.1))
    assert not same_story(story(headline), story(headline, days=1))


def test_an_outlets_own_name_is_no_part_of_its_headline():
    one = replace(story("Senate passes the farm bill - The Guardian"), domain="theguardian.com")
    assert same_story(one, story("Senate passes the farm bill | Daily Courier", source="Daily Courier"))
    assert not same_story(story("Trading halted for the day - Acme"), story("Trading halted for the day - Globex"))


def test_summaries_join_headlines_that_have_nothing_in_common():
    headlines = "A bad night for the valley's commuters", "Northrail halts every train"
    summaries = (
        "Northrail stopped all services on Tuesday after ransomware locked its signalling system, stranding thousands.",
        "A ransomware attack on the operator's signalling system left thousands of passengers stranded on Tuesday.",
    )
    assert not same_story(*map(story, headlines))
    assert same_story(*(story(headline, summary=text) for headline, text in zip(headlines, summaries, strict=True)))


@pytest.mark.parametrize("days", [0.1, 1])
def test_one_publishers_templated_notices_stay_apart(days):
    first, second = (
        story("Acme Corp: 8-K - Current report", f"https://filings.example/{n}", "Filings", at, summary=f"No. {n}")
        for n, at in ((1041, 0), (1042, days))
    )
    assert not same_story(first, second)
    assert ids(merge([second], shown=[first])) == [second.id]


def test_the_lead_is_the_publishers_own_report():
    report = "Regulators close Lakeside Bank, the largest lender to fail in a decade"
    stories = [
        story("Why I saw the failure of Lakeside Bank coming, and why regulators had to close it"),
        replace(story(f"{report} - Courier", "https://news.google.com/rss/articles/x"), domain="courier.example"),
        story("Lakeside Bank fails and is closed by regulators", "https://wire.example/lakeside", days=0.1),
    ]
    [event] = merge(stories)
    assert event.url == "https://wire.example/lakeside" and len(event.merged) == 2


def test_a_publisher_counts_once_however_many_feeds_and_hosts_it_has():
    headlines = EVENTS[0][:3]
    urls = "https://www.paper.co.uk/a", "https://tech.paper.com/b", "https://rival.example/c"
    [event] = merge([story(headline, url) for headline, url in zip(headlines, urls, strict=True)])
    assert outlets_of(event) == {"paper", "rival"} and event.feeds == 2


def test_a_new_turn_is_shown_as_an_update_and_other_news_is_not():
    [fired] = merge([story("Hooli's board ousts its chief executive over secret share sales")])
    turn = story("Prosecutors charge Hooli's ousted chief executive with fraud", days=1)
    other = story("Hooli adds a dark mode to its weather app", days=1)
    assert [event.update_of for event in merge([turn, other], shown=[fired])] == [fired, None]


def test_a_borrowed_title_does_not_hide_a_page_behind_another():
    page = [story(CHIPS, PAGE, "Paper"), story(BRIDGE, PAGE, "Forum", days=0.2)]
    assert groups([*page, story(BRIDGE, days=0.1)]) == [{CHIPS, BRIDGE}, {BRIDGE}]


def test_other_languages_never_merge_by_meaning():
    vector = reading("anything")[0]
    one = story("Regierung beschließt höhere Renten", vector=vector)
    assert len(merge([one, story("Die Regierung beschließt deutlich höhere Renten", vector=vector)])) == 2


PAGE = "https://paper.example/today"
BRIDGE, CHIPS = "Harbour bridge closes after a ship strikes it", "Chip makers warn of a shortage of memory"


@pytest.mark.parametrize(
    ("first", "later", "source", "days", "same"),
    [
        (BRIDGE, BRIDGE, "Paper", 400, True),
        ("Links", "Links", "Paper", 7, True),
        (BRIDGE, "Ship hits harbour bridge, forcing its closure", "Paper", 30, True),
        ("Quake kills 12 in northern Peru", "Quake kills 40 in northern Peru", "Paper", 1, True),
        ("中央银行宣布再次提高利率", "快讯：中央银行今天宣布提高利率", "Paper", 1, True),
        (BRIDGE, CHIPS, "Paper", 0, True),
        (BRIDGE, CHIPS, "Paper", 1, False),
        (BRIDGE, CHIPS, "Forum", 2, True),
        (BRIDGE, CHIPS, "Forum", 4, False),
        ("Widget 1.2 released", "Widget 1.3 released", "Paper", 1, False),
        ("The briefing for March 3", "The briefing for March 4", "Paper", 1, False),
        ("Daily report 2025-03-03", "Daily report 2025-03-04", "Paper", 1, False),
        ("Fed holds interest rates", "Fed cuts interest rates", "Paper", 42, False),
        ("Morning briefing: oil spikes", "Morning briefing: banks wobble", "Paper", 1, False),
    ],
)
@pytest.mark.parametrize("vector_kept", [True, False])
def test_one_link_is_one_story_unless_it_was_reused(first, later, source, days, same, vector_kept):
    old = story(first, PAGE, "Paper", vector=None if vector_kept else NO_VECTOR)
    new = story(later, "http://www.paper.example/today/?utm_source=rss", source, days)
    assert same_story(old, new) is same_story(new, old) is same
    assert ids(merge([new], shown=[old])) == ids([] if same else [new])
    assert len(merge([new, old])) == (1 if same else 2)


def shared_by_members(headline, url, days):
    shares = tuple(Share("Colleagues", account=name, by_member=True) for name in ("ann", "bob"))
    return replace(story(headline, url, days=days), shares=shares)


def test_members_never_lead_an_event_that_a_source_tells():
    [event] = merge([shared_by_members(BRIDGE, "https://decoy.example/", 0), story(BRIDGE, PAGE, days=0.1)])
    assert (event.url, len(event.shares)) == (PAGE, 3)


def test_a_members_own_headline_does_not_make_a_known_link_news():
    known, shared = story(BRIDGE, PAGE, "Paper"), shared_by_members(CHIPS, PAGE, 10)
    assert same_story(known, shared)
    assert merge([shared], shown=[known]) == []


def test_a_members_own_headline_does_not_make_a_sources_page_a_repeat():
    fresh = [story(CHIPS, PAGE, "Paper"), shared_by_members(BRIDGE, PAGE, 0.1)]
    assert [event.headline for event in merge(fresh, shown=[story(BRIDGE)])] == [CHIPS]


def test_an_arxiv_paper_is_one_story_whatever_its_version_and_title():
    first = story(BRIDGE, "https://arxiv.org/abs/2401.01234v1", "cs.LG")
    assert merge([story(CHIPS, "https://arxiv.org/pdf/2401.01234v3", "cs.LG", days=90)], shown=[first]) == []


def test_a_third_title_does_not_tie_two_days_of_one_page():
    shown = merge([story(BRIDGE, PAGE, "Paper"), story("Worth a read", PAGE, "Forum", days=0.2)])
    assert groups([story(CHIPS, PAGE, "Paper", days=1)], shown) == [{CHIPS}]


def test_an_old_edition_that_slides_back_is_a_repeat():
    shown = [story(f"Widget 1.{day} released", PAGE, "Paper", days=day) for day in range(1, 30)]
    assert merge([story("Widget 1.2 released", PAGE, "Paper", days=31)], shown) == []


def test_stories_without_links_do_not_share_one():
    assert len(merge([story(BRIDGE, ""), story(CHIPS, "")])) == 2


@given(st.permutations(range(3)))
def test_a_middle_story_does_not_chain_two_others(order):
    texts = [f"Mozilla ships Firefox{version} with vertical tabs" for version in (" 135", "", " 136")]
    stories = [story(texts[position]) for position in order]
    assert sorted(len(group) for group in groups(stories)) == [1, 2]
    assert not any({texts[0], texts[2]} <= group for group in groups(stories))


@given(st.lists(st.text("Ab $%.,-:|(0159kvé中🚀", max_size=30), min_size=2, max_size=2), st.sampled_from(["", PAGE]))
def test_any_two_headlines_are_judged_alike_from_either_side(texts, url):
    a, b = (story(text, url, "Paper", days, reading(BRIDGE)[0]) for days, text in enumerate(texts))
    assert same_story(a, b) == same_story(b, a) == (len(merge([a, b])) == 1)


def test_no_chain_through_time():
    first, middle, last = (story(BRIDGE, days=days) for days in (0, 2.5, 5))
    assert len(merge([first, middle, last])) == 2
    assert ids(merge([middle, last], shown=[first])) == ids([last])
    assert merge([last], shown=merge([first, middle])) == []


def test_a_story_that_is_itself_shown_is_dropped():
    shown = story("Links", "")
    assert merge([shown], shown=[shown]) == []


def test_a_flood_of_look_alikes_costs_a_bounded_number_of_checks(monkeypatch):
    checks = []
    conflict = model.contrast
    monkeypatch.setattr(model, "contrast", lambda *pair: checks.append(1) or conflict(*pair))
    flood = [story(f"Widget 1.{n} released", vector=reading("Widget released")[0]) for n in range(1, 501)]
    copies = [replace(story(BRIDGE), shares=(Share("Wire"),)) for _ in range(500)]
    events = merge(flood + copies)
    assert (len(events), len(events[-1].merged), events[-1].shares) == (501, 499, (Share("Wire"),))
    assert len(checks) <= 64 * 500


def test_a_label_for_a_headline_never_leads_a_real_one():
    news = "Norway's central bank raised its key rate by a quarter point to 4.5%, surprising most economists."
    label = story("Latest", summary=news)
    reports = [
        story("Norges Bank surprises with a rate rise to 4.5%", summary="Few economists had expected it.", days=0.3),
        story("Norway raises interest rates to 4.5% in surprise move", days=0.4),
    ]
    [event] = merge([label, *reports])
    assert len(event.tellings) == 3 and event.headline != "Latest"


@pytest.mark.parametrize(
    ("title", "path", "leads"),
    [
        ("Live updates: Storm floods the harbour district", "a", False),
        ("Storm live: harbour district is flooded", "a", False),
        ("Storm Latest: Harbour District Is Flooded", "a", False),
        ("Storm floods the harbour district – weather live", "a", False),
        ("Storm floods the harbour district - latest updates", "a", False),
        ("Storm floods the harbour district – as it happened", "a", False),
        ("Storm floods the harbour district", "live/storm", False),
        ("Latest storm floods the district where dockers live", "where-dockers-live/", True),
        ("Harbour flood map goes live: the district is under water", "a", True),
        ("Live-action film set is flooded in the harbour district", "a", True),
    ],
)
def test_a_live_blog_does_not_lead_a_report(title, path, leads):
    first = story(title, f"https://paper.example/{path}")
    report = replace(first, headline="Harbour district is under water", url="https://paper.example/report")
    tellings = [first, replace(report, dated_at=first.dated_at + timedelta(hours=6))]
    assert (as_event(tellings, Feeds(tellings)).headline == title) == leads


@pytest.mark.parametrize(("outlets", "held_back"), [(1, True), (4, False)])
def test_a_major_turn_is_held_back_only_while_few_outlets_take_it_up(monkeypatch, outlets, held_back):
    monkeypatch.setattr("core.events.turns._mean_chances", lambda fresh, shown: np.full((1, 1), 0.45))
    [fired] = merge([story("Hooli's board ousts its chief executive over secret share sales")])
    tellings = [story("Hooli's board reinstates its ousted chief executive", days=1) for _ in range(outlets)]
    [turn] = merge([replace(telling, significance=0.8) for telling in tellings], shown=[fired])
    assert turn.update_of is fired and (turn.retold == 1) == held_back


@pytest.mark.parametrize(
    "titles",
    [
        ("Rebasing or merging in Git", "Shallow clones in Git"),
        ("Simple neural nets with Python", "Python for everyone"),
        ("A roundup of Python web frameworks", "Writing faster Python"),
    ],
)
def test_minor_bare_titles_on_one_subject_stay_apart(titles):
    assert not same_story(*map(story, titles))
