import json

import numpy as np
import pytest

from core.ranking.retuning import retune
from core.ranking.scores import fit_taste, own_scores
from core.ranking.tuning import Tuning
from tests.support.topics import NOW, Topics, topic_of


def noisy_history(topics):
    return topics.history(400, lambda story: topics.random.random() < (0.8 if topic_of(story) < 5 else 0.2))


def test_retuning_calibrates_and_then_has_nothing_to_add():
    topics = Topics()
    votes = noisy_history(topics)

    tuning, figures = retune(votes, [], [], None)

    chances = tuning.chances(own_scores(fit_taste(votes, [], [], NOW, tuning), topics.stories(range(10), 5)))
    assert np.reshape(chances, (5, 2, 5)).mean((0, 2)) == pytest.approx([0.8, 0.2], abs=0.1)
    assert figures["log_loss"] < figures["previous_log_loss"]
    assert Tuning.from_json(json.loads(json.dumps(tuning.to_json()))) == tuning
    assert retune(votes, [], [], tuning) is None


def test_retuning_refuses_few_votes_random_ones_and_likes_alone():
    topics = Topics()

    assert retune(noisy_history(topics)[:150], [], [], None) is None
    assert retune(topics.history(220, lambda _: topics.random.random() < 0.5), [], [], None) is None
    assert retune(topics.history(220, lambda _: True), [], [], None) is None


def test_a_stale_calibration_is_tried_only_on_later_votes():
    votes = noisy_history(Topics())
    moments = sorted(vote.at.timestamp() for vote in votes)
    stale = Tuning(slope=1.0, intercept=-3.0, seen_until=moments[-60])

    tuning, figures = retune(votes, [], [], stale)

    assert figures["stories"] < 60 and tuning.seen_until == moments[-1]
