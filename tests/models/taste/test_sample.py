import numpy as np
import pytest

from core.ranking.scores import item_of
from models.taste.crowd import Crowd
from models.taste.sample import Sample
from models.taste.space import Space
from tests.support.topics import Topics


def multiples(unvoted, items, sampled):
    space = Space(Crowd.of(unvoted), [])
    sample = Sample(np.array(sampled), space.unvoted)
    space.place(items, sample)
    return sample.multiples()


def test_a_topic_that_the_sample_has_too_little_of_counts_for_as_much_as_the_desk_has():
    topics = Topics()
    scarce, plenty, others = ([*map(item_of, topics.stories(each, 40))] for each in ([0], [1], range(2, 10)))
    items = [item_of(topics.story(0)), *others[:160], *scarce[:4], *plenty[:36]]

    found = multiples(scarce + plenty + others, items, [False] + [True] * 200)

    assert found[0] == 1 and found.mean() == pytest.approx(1)
    assert [found[161:165].sum(), found[165:].sum()] == pytest.approx([20, 20], abs=1)


def test_a_sample_that_is_the_whole_is_left_alone():
    unvoted = [*map(item_of, Topics().stories([0, 0, 0, 1], 5))]

    assert (multiples(unvoted, unvoted, [True] * 20) == 1).all()
