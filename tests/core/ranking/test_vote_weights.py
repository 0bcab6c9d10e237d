import pytest

from core.ranking.vote_weights import verdicts
from tests.support.topics import Topics, voted


def weight(votes, domain=None):
    return sum(each.weight for each in verdicts(votes) if domain in (None, each.story.domain))


def crowd(topics, members=45):
    return [vote for n in range(members) for vote in voted(topics.stories([0], 10), voter=f"member {n}")]


def test_votes_on_one_story_become_one_verdict():
    story = Topics().story(0)

    [verdict] = verdicts([vote for n in range(4) for vote in voted([story], 1 if n else -1, f"member {n}")])

    assert (verdict.approval, verdict.weight) == (0.75, 2)


def test_age_counts_from_the_latest_vote():
    old, older = Topics().stories([0, 1])

    found = verdicts(voted([old], days_ago=300) + voted([older], days_ago=345))

    assert [verdict.weight for verdict in found] == pytest.approx([1, 0.5])


def test_a_tireless_member_counts_for_three_ordinary_ones():
    topics = Topics()

    assert weight(crowd(topics) + voted(topics.stories([1], 1000), voter="tireless")) == pytest.approx(450 + 30)


def test_five_accounts_of_fifty_count_for_five_votes_on_the_domain_that_they_push():
    topics = Topics()
    pushed = topics.stories([1], 200, domain="pushed.example")
    votes = crowd(topics) + [vote for n in range(5) for vote in voted(pushed, voter=f"account {n}")]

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
