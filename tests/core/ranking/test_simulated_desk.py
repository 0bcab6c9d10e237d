import numpy as np

from benchmarks.taste_rankers import newsdesk
from benchmarks.taste_teams import StoryPool, community_team, liked_share, simulate
from tests.support.topics import Topics, topic_of


def test_a_simulated_desk_learns_its_topics_from_noisy_votes_alone():
    stories = Topics().stories(range(20), 310)
    pool = StoryPool(stories, np.array([topic_of(story) for story in stories]), [str(topic) for topic in range(20)])
    team = community_team(pool, seed=0, examples=0)

    digests = simulate(team, newsdesk)

    assert {(len(digest.ranked), len(digest.exploring)) for digest in digests} == {(7, 1)}
    assert team.liked.mean() < 0.2
    assert liked_share(team, [digest.ranked for digest in digests[-7:]]) > 0.8
