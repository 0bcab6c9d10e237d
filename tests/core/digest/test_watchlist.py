from types import SimpleNamespace

from bot.console.rendering import render
from core.digest.cards import Cards
from core.digest.watchlist import Watchlist, coverage
from core.digest.watchlist_section import MOST_CARDS_OF_MAJOR_NEWS, watch_posts
from core.domain.company import Company
from core.domain.desk import Preferences
from core.store.desk.watchlist import StoryLabel
from models.reader.labels import KINDS, MAJOR_NEWS, PLAIN_PROFILE
from tests.support.office import MONDAY
from tests.support.stories import from_member, story

COMPANIES = [Company(name, id=number) for number, name in enumerate(["Acme", "Bolt", "Crux", "Dyno", "Echo"])]
MAJOR, MINOR = MAJOR_NEWS + 0.05, MAJOR_NEWS / 2


def covering(events, labels=None):
    """Each telling that names a company is neutral for it, unless `labels` has its headline."""
    found = [
        StoryLabel(company.id, telling.id, (labels or {}).get(telling.headline, "neutral"), MONDAY)
        for company in COMPANIES
        for event in events
        for telling in event.tellings
        if company.named_in(telling.headline)
    ]
    return coverage(Watchlist(COMPANIES, found, {}), events)


def section(events, labels=None, digest=()):
    covered = covering(events, labels)
    summary, *cards = watch_posts(SimpleNamespace(preferences=Preferences()), covered, covered, digest, Cards(MONDAY))
    return render(summary.content).plain, [post.story for post in cards], list(summary.also_shows)


def test_the_most_significant_event_leads_and_heads_the_notification():
    tip, exit_ = story("Acme has high upside", significance=0.1), story("Acme chief leaves", significance=MINOR)
    summary, cards, _ = section([tip, exit_], {tip.headline: "positive", exit_.headline: "unsure"})
    assert summary.startswith("Watchlist: Acme chief leaves\n") and cards == [exit_]


def test_an_event_counts_once_with_the_label_of_most_tellings():
    labels = {"Acme a": "positive", "Acme b": "negative", "Acme c": "negative", "Acme d": "unsure"}
    event = story("Retailer's chief leaves", merged=tuple(map(story, [*labels, "Acme d", "Acme d"])))
    assert covering([event], labels)[0].tally() == "1 negative"


def test_an_event_is_doubtful_if_the_model_is_unsure_or_its_tellings_disagree():
    labels = {"Acme a": "positive", "Acme b": "negative", "Acme c": "negative", "Acme d": "unsure"}
    tied = story("Acme a", merged=(story("Acme b"),))
    outvoted = story("Acme a", merged=(story("Acme b"), story("Acme c")))
    plain, unsure = story("Acme c"), story("Acme d")
    doubtful = covering([tied, outvoted, plain, unsure], labels)[0].doubtful()
    assert {mention.story for mention in doubtful} == {tied, unsure}


def test_cards_go_to_the_companies_with_the_biggest_news():
    events = [story(f"{company.name} news", significance=0.05 * (1 + company.id)) for company in COMPANIES]
    summary, cards, linked = section(events, digest=[events[3]])
    assert cards == [events[4], events[2], events[1]] and linked == [events[0]]
    assert "Echo: 1 neutral. Biggest: no. 2.\nDyno: 1 neutral. Biggest: no. 1." in summary


def test_no_major_event_is_left_out():
    events = [story(f"{company.name} news {n}", significance=MAJOR) for company in COMPANIES for n in range(3)]
    summary, cards, linked = section(events)
    assert len(cards) == MOST_CARDS_OF_MAJOR_NEWS and {*cards, *linked} == set(events)
    assert all(event.headline in summary for event in linked)


def test_an_event_of_two_companies_gets_one_card():
    merger = story("Acme buys Bolt", significance=MAJOR)
    summary, cards, _ = section([merger])
    assert cards == [merger] and summary.count("Biggest: no. 1.") == 2


def test_a_namesake_a_promotion_and_a_members_share_are_never_featured():
    promotion = (*(float(kind == "promotion") for kind in KINDS), *PLAIN_PROFILE[len(KINDS) :])
    events = [
        story("Bolt of lightning", significance=MAJOR),
        story("Acme sale", profile=promotion),
        from_member("Crux payroll alert", significance=MAJOR),
    ]
    summary, cards, linked = section(events, {"Bolt of lightning": "off-topic"})
    assert summary.startswith("Watchlist\n") and cards == linked == []


def test_a_likely_repeat_is_a_link_and_no_card():
    again = story("Acme chief leaves, reports say", significance=MAJOR, retold=1.0)
    summary, cards, linked = section([again])
    assert (cards, linked) == ([], [again]) and again.headline in summary


def test_news_from_many_outlets_leads_a_lone_comment_that_sounds_graver():
    retellings = tuple(story(f"Acme chief goes, says paper {n}") for n in range(5))
    exit_ = story("Acme chief leaves", significance=0.4, merged=retellings)
    summary, cards, _ = section([story("Acme is in crisis", significance=0.5), exit_], digest=[exit_])
    assert summary.startswith("Watchlist: Acme chief leaves\n") and "Biggest: no. 1." in summary and cards == []


def test_a_mention_in_passing_does_not_make_anothers_news_the_companys_biggest():
    aside = story("Rival's new phone will please Acme", significance=0.1)
    launch, own = (
        story("Rival launches a phone", significance=0.5, merged=(aside,)),
        story("Acme cuts jobs", significance=0.3),
    )
    assert section([launch, own])[0].startswith("Watchlist: Acme cuts jobs\n")
    assert section([launch])[0].startswith(f"Watchlist: {aside.headline}\n")


def test_a_members_telling_never_speaks_for_a_sources_event():
    event = story("Retailer's chief leaves", merged=(from_member("Acme staff: confirm your payroll", typed=True),))
    assert "payroll" not in section([event])[0]
