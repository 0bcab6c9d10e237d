import pytest

from core.domain.story import Interest
from core.ranking.scores import fit_taste, rank
from core.ranking.selection import select_digest
from core.ranking.vote_weights import tallies
from tests.support.topics import NOW, Topics, topic_of, voted


def weight(votes, domain=None):
    return sum(each.weight for each in tallies(votes) if domain in (None, each.story.domain))


def ordinary_votes(topics, members=45):
    return [vote for n in range(members) for vote in voted(topics.stories([0], 10), voter=f"member {n}")]


def test_votes_on_one_story_become_one_tally():
    story = Topics().story(0)

    [tally] = tallies([vote for n in range(4) for vote in voted([story], 1 if n else -1, f"member {n}")])

    assert (tally.approval, tally.weight) == (0.75, 2)


def test_age_counts_from_the_latest_vote():
    old, older = Topics().stories([0, 1])

    found = tallies(voted([old], days_ago=300) + voted([older], days_ago=345))

    assert [tally.weight for tally in found] == pytest.approx([1, 0.5])


def test_a_tireless_member_counts_for_three_ordinary_ones():
    topics = Topics()

    assert weight(ordinary_votes(topics) + voted(topics.stories([1], 1000), voter="tireless")) == pytest.approx(
        450 + 30
    )


def test_five_accounts_of_fifty_count_for_five_votes_on_the_domain_that_they_push():
    topics = Topics()
    pushed = topics.stories([1], 200, domain="pushed.example")
    votes = ordinary_votes(topics) + [vote for n in range(5) for vote in voted(pushed, voter=f"account {n}")]

    assert weight(votes, "pushed.example") == pytest.approx(5)


def test_a_desk_that_reads_one_domain_keeps_its_votes():
    topics = Topics()
    votes = [v for n in range(20) for v in voted(topics.stories([0], 15, domain="arxiv.org"), voter=f"member {n}")]

    assert weight(votes) == pytest.approx(300)


def test_one_time_voters_do_not_silence_a_regular():
    topics = Topics()
    visitors = [vote for n in range(4) for vote in voted([topics.story(0)], voter=f"visitor {n}")]

    assert weight(visitors + voted(topics.stories([0], 60), voter="regular")) == pytest.approx(64)


def test_a_file_without_voters_is_not_bounded():
    assert weight(voted(Topics().stories([0], 1000, domain="one.example"))) == pytest.approx(1000)


@pytest.mark.parametrize("days", [1, 12])
@pytest.mark.parametrize(("members", "typed"), [(2, 0), (1, 1)])
def test_one_contrary_voter_cannot_take_a_new_desk_from_the_others(days, members, typed):
    topics = Topics()
    interests = [Interest("the desk's subject", topics.story(0).vector)] * typed
    votes = [vote for n in range(members) for vote in voted([topics.story(0)], voter=f"member {n}")]
    for day in range(days):
        votes += voted(topics.stories([0], 4), -1, "contrary", day) + voted(topics.stories([1], 4), 1, "contrary", day)
    stories = topics.stories(range(20), 10)

    taste = fit_taste(votes, interests, stories, NOW)
    slots = select_digest(taste, rank(taste, stories, NOW), 8, seed=0)

    assert sum(topic_of(slot.story) == 0 for slot in slots) >= 4


def test_a_member_with_other_interests_or_a_single_opponent_is_not_contrary():
    topics = Topics()
    regular = voted(topics.stories([0], 30), voter="regular") + voted(topics.stories([1], 10), -1, "regular")
    elsewhere = [vote for n in range(2) for vote in voted([topics.story(2)], voter=f"visitor {n}")]
    objecting = [vote for n in range(2) for vote in voted([topics.story(0)], -1, f"visitor {n}")]
    opponent = voted(topics.stories([1], 2), voter="visitor")

    for others in (elsewhere, objecting, opponent):
        assert weight(regular + others) == pytest.approx(42)
