from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from core.ranking.evaluation import evaluate, share_below
from tests.support.topics import NOW, Topics, topic_of


def likes_three_topics(story):
    return topic_of(story) < 3


def test_a_real_taste_beats_both_baselines():
    found = evaluate(Topics().history(120, likes_three_topics))

    assert found.likes + found.dislikes == 90
    assert found.taste.value > 0.9
    assert found.newest.low < 0.5 < found.newest.high
    assert found.lead.low > 0


def test_random_votes_show_no_gain_even_when_members_repeat_each_other_later():
    topics = Topics()
    votes = topics.history(160, lambda _: topics.random.random() < 0.5)
    echoes = [replace(vote, at=vote.at + timedelta(days=4)) for vote in votes]

    found = evaluate(votes + echoes)

    assert found.taste.low < 0.5 < found.taste.high
    assert found.lead.low < 0


@pytest.mark.parametrize("count", [0, 1, 20])
def test_few_votes_tell_nothing(count):
    assert evaluate(Topics().history(count, likes_three_topics)).taste is None


def test_unvoted_stories_stand_in_where_nobody_dislikes():
    history = Topics().history(120, likes_three_topics)
    likes = [vote for vote in history if vote.value > 0]

    found = evaluate(likes, shown=[(vote.story, vote.at) for vote in history])

    assert evaluate(likes).taste is None
    assert (found.dislikes, found.likes + found.unvoted) == (0, 90)
    assert found.taste.low > 0.5


def test_votes_cast_all_at_once_have_no_earlier_ones_to_learn_from():
    votes = [replace(vote, at=NOW) for vote in Topics().history(120, likes_three_topics)]

    assert evaluate(votes).lead.value <= 0


def test_placements_average_to_the_area_under_the_curve():
    scores, liked = np.random.default_rng(0).integers(5, size=50), np.arange(50) < 20

    assert share_below(scores[liked], scores[~liked]).mean() == pytest.approx(roc_auc_score(liked, scores))
