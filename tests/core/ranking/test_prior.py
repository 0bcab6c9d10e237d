from dataclasses import replace

import pytest

from core.domain.story import Share
from core.ranking.scores import fit_taste, rank
from core.ranking.selection import select_digest
from models.reader.labels import BEATS, KINDS
from tests.support.tellings import START, merge, story
from tests.support.topics import NOW, Topics, voted


def profile(kind="news", beat="technology"):
    return tuple(float(name in (kind, beat)) for name in (*KINDS, *BEATS))


@pytest.fixture
def topics():
    return Topics()


def digest(stories, size, votes=(), background=(), now=NOW, **options):
    taste = fit_taste(votes, [], background, now, **options)
    return select_digest(taste, rank(taste, stories, now), size, 0, explore=False)


def told_by(lead, outlets, **fields):
    others = [replace(lead, domain=f"outlet{n}.example", **fields) for n in range(1, outlets)]
    return replace(lead, domain="outlet0.example", merged=tuple(others))


def test_consequence_outranks_a_count_of_outlets_and_the_reason_says_both(topics):
    gadget = told_by(topics.story(0, significance=0.3), 12)
    bankruptcy = told_by(topics.story(1, significance=0.8), 7)
    slots = digest([gadget, bankruptcy], 2)
    assert [(slot.story, slot.reason) for slot in slots] == [
        (bankruptcy, "major news, 7 outlets"),
        (gadget, "12 outlets"),
    ]


def test_what_only_members_shared_is_no_coverage(topics):
    lone = topics.story(0, shares=(Share("Wire", 1),))
    echoed = told_by(lone, 5, shares=(Share("a colleague", 2, by_member=True, member="ann"),))
    first, second = rank(fit_taste([], [], [], NOW), [lone, echoed], NOW)
    assert first.score == second.score


def test_no_limit_on_a_source_makes_room_for_junk(topics):
    news = topics.stories(range(6), domain="wire.example", shares=(Share("Wire", 1),))
    deals = topics.stories(range(6, 9), domain="shop.example", significance=0.0, profile=profile("promotion"))
    assert {slot.story for slot in digest(deals + news, 6)} == set(news)


@pytest.mark.parametrize("kind", ["promotion", "opinion"])
def test_a_desk_learns_to_want_a_kind_on_subjects_that_it_never_voted_on(topics, kind):
    sort = {"significance": 0.1, "profile": profile(kind)}
    big = {"significance": 0.7, "profile": profile()}
    wanted, major = topics.story(38, **sort), topics.story(39, **big)
    votes = voted(topics.stories(range(15), **sort)) + voted(topics.stories(range(15, 30), **big), -1)
    assert digest([wanted, major], 1)[0].story is major
    assert digest([wanted, major], 1, votes, topics.stories(range(30), 3))[0].story is wanted


def test_a_research_desk_is_not_taken_over_by_politics(topics):
    papers = [
        topics.story(
            n % 20, significance=0.22, profile=profile(beat="science"), shares=(Share(f"List {n % 3}", n % 3),)
        )
        for n in range(240)
    ]
    politics = [
        topics.story(
            20 + n, significance=0.75, profile=profile(beat="world"), shares=(Share(f"Wire {n % 3}", 9 + n % 3),)
        )
        for n in range(18)
    ]
    assert 1 <= sum(slot.story in politics for slot in digest(papers + politics, 8)) <= 3


def test_the_front_page_chance_counts_only_where_it_has_a_say(topics):
    likely, weighty = topics.story(0, chance=0.5), topics.story(1, significance=0.4)
    assert digest([likely, weighty], 1)[0].story is weighty
    assert digest([likely, weighty], 1, usual_chance=0.12)[0].reason == "50% front-page chance"


def test_one_members_shares_take_one_slot_and_lose_it_to_dislikes(topics):
    def shared(member, topic):
        return topics.story(topic, significance=0.9, shares=(Share("a colleague", 5, by_member=True, member=member),))

    pool = [*(shared("ann", topic) for topic in range(5)), shared("bob", 5), topics.story(6)]

    def members(votes):
        return sorted(slot.story.shares[0].member for slot in digest(pool, 8, votes) if slot.story.shares)

    assert members([]) == ["ann", "bob"]
    earlier = [shared("ann", 10), shared("ann", 11)]
    assert members(voted(earlier, -1, "cat") + voted(earlier, 1, "ann")) == ["bob"]


def test_one_running_story_takes_two_slots_at_most():
    saga = [
        story("Hooli's board ousts its chief executive over secret share sales"),
        story("Hooli investors sue the board to reinstate its ousted chief executive"),
        story("Hooli staff threaten to strike unless the board that ousted its chief executive resigns"),
        story("Regulators open a criminal probe into share sales by Hooli's ousted chief executive"),
    ]
    others = [story("A library for drawing maps adds contour lines"), story("Town's oldest oak survives the storm")]
    chosen = [slot.story for slot in digest([*saga, *merge(others)], 6, now=START)]
    assert len(chosen) == 4 and sum(each in saga for each in chosen) == 2


def scores(*stories):
    return [each.score for each in rank(fit_taste([], [], [], NOW), stories, NOW)]


def test_a_publishers_further_articles_lift_an_event_within_a_bound_and_its_further_feeds_do_not(topics):
    lone = topics.story(0, significance=0.5, shares=(Share("Wire", 1),))

    def score(articles, feeds=1):
        shares = [Share("Wire", 1 + n % feeds) for n in range(articles)]
        others = [replace(lone, headline=f"Telling {n}", shares=(shares[n],)) for n in range(1, articles)]
        return scores(replace(lone, merged=tuple(others)), *[topics.story(1, shares=(Share("Blog", 9),))] * 3)[0]

    assert score(2) > score(1) + 0.02
    assert score(2, feeds=2) == pytest.approx(score(1), abs=0.01)
    assert score(40) == pytest.approx(score(4), abs=0.02)


def test_which_source_was_polled_first_changes_no_score(topics):
    wire, post = Share("Wire", 1), Share("Post", 2)
    both, own = topics.story(0, significance=0.7), topics.story(1, significance=0.2, shares=(wire,))
    assert scores(replace(both, shares=(wire, post)), own) == scores(replace(both, shares=(post, wire)), own)
