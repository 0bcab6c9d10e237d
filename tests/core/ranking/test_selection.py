from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.story import Share
from core.ranking.scores import fit_taste, rank
from core.ranking.selection import select_digest
from tests.support.topics import NOW, Topics, topic_of, voted


def digest(stories, votes=(), size=8, seed=0, **options):
    taste = fit_taste(votes, [], stories, NOW)
    return select_digest(taste, rank(taste, stories, NOW), size, seed, **options)


def origin(kind, number):
    """One domain through many sources, or one source of many domains."""
    return {"domain": f"{number}.example"} if kind == "domain" else {"shares": (Share(f"Feed {number}", number),)}


@given(st.lists(st.integers(0, 3), max_size=14), st.integers(1, 10), st.booleans())
def test_a_digest_is_as_full_as_it_can_be_and_repeats_nothing(domains, size, has_votes):
    topics = Topics()
    stories = [topics.story(number, domain=f"{number}.example") for number in domains]

    slots = digest(stories, voted(topics.stories([0] * has_votes), -1), size)

    assert len({slot.story for slot in slots}) == len(slots) == min(size, len(stories))
    assert sum(slot.exploring for slot in slots) == (len(stories) > size >= 3)
    scores = [slot.score for slot in slots if not slot.exploring]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("kind", ["domain", "source"])
def test_no_origin_fills_a_digest_while_others_have_good_stories(kind):
    topics = Topics()
    loud = topics.stories([0], 20, chance=0.6, **origin(kind, 1))
    others = [topics.story(0, **origin(kind, number)) for number in range(2, 10)]

    assert sum(slot.story in loud for slot in digest(loud + others)) == 3


def test_a_desk_with_one_source_still_gets_several_domains():
    topics, source = Topics(), (Share("Hacker News", 1),)
    loud = topics.stories([0], 20, chance=0.6, domain="loud.example", shares=source)
    others = [topics.story(0, domain=f"{number}.example", shares=source) for number in range(8)]

    assert sum(slot.story in loud for slot in digest(loud + others)) == 3


def test_the_limit_does_not_force_in_what_the_desk_dislikes():
    topics = Topics()
    stories = topics.stories([0], 20, domain="liked.example") + topics.stories([1], 20, domain="other.example")

    slots = digest(stories, voted(topics.stories([0], 10)) + voted(topics.stories([1], 10), -1))

    assert {slot.story.domain for slot in slots} == {"liked.example"}


def test_a_large_interest_does_not_crowd_out_a_small_one():
    topics = Topics()
    votes = voted(topics.stories([0], 60) + topics.stories([1], 5))

    slots = digest(topics.stories(range(10), 12), votes)

    counts = Counter(topic_of(slot.story) for slot in slots if not slot.exploring)
    assert counts.keys() == {0, 1}
    assert counts[0] > counts[1] >= 1


def test_the_last_slot_explores_a_topic_that_is_neither_shown_nor_disliked():
    topics = Topics()
    votes = voted(topics.stories([0], 10)) + voted(topics.stories([1], 10), -1)
    stories = topics.stories(range(8), 10)

    explored = [digest(stories, votes, seed=seed)[-1] for seed in (0, 0, 1, 2, 3)]

    assert all(slot.exploring and topic_of(slot.story) > 1 for slot in explored)
    assert explored[0].story is explored[1].story
    assert len({slot.story for slot in explored}) > 1
    assert not any(slot.exploring for slot in digest(stories, votes, explore=False))


@pytest.mark.parametrize(
    ("significance", "retold", "held_back"), [(0.15, 0.7, False), (0.15, 1.0, True), (0.35, 0.7, True)]
)
def test_a_minor_story_keeps_its_fit_beside_a_shown_one_unless_it_may_repeat_it(significance, retold, held_back):
    topics = Topics()
    best = topics.story(0, significance=significance, retold=retold)
    stories = [best, topics.story(1, significance=significance), *topics.stories(range(2, 10), 3)]

    [slot] = digest(stories, voted(topics.stories([0], 12) + topics.stories([1], 5)), size=1)

    assert (slot.story is not best) == held_back
