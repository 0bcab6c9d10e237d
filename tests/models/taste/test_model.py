import pytest
import torch

from core.ranking.scores import item_of
from models.taste.crowd import Crowd
from models.taste.drift import still_true
from models.taste.model import OFFSET_VARIANCE, OWN_VARIANCE, TasteExample, TasteModel, topic_kernel
from tests.support.topics import Topics


def test_the_fit_equals_the_closed_form_while_every_example_is_a_landmark():
    topics = Topics()
    items = [item_of(topics.story(n % 6, domain=f"{n % 4}.example")) for n in range(50)]
    examples = [TasteExample(item, float(n % 3 == 0), 1 + n % 2) for n, item in enumerate(items[:40])]

    model = TasteModel(examples, [], Crowd.of([]), {"words": 1.0, "origin": 1.0})

    (own, topic), cells = model.space.place(items), model.traits.matrix(items)
    traits = torch.zeros(cells.shape).index_put_((cells.rows, cells.columns), cells.values)
    covariance = OWN_VARIANCE * own @ own.T + topic_kernel(topic, topic) + traits @ traits.T + OFFSET_VARIANCE
    noise = torch.tensor([1 / example.weight for example in examples]).diag()
    targets = torch.tensor([example.target for example in examples])
    exact = covariance[40:, :40] @ torch.linalg.solve(covariance[:40, :40] + noise, targets)
    scores = model.predict(items[40:]).scores
    assert (scores - scores.mean()).tolist() == pytest.approx((exact - exact.mean()).tolist(), abs=0.01)


def test_unvoted_stories_draw_the_stories_of_a_topic_together():
    topics = Topics()
    background = [item_of(story) for story in topics.stories(range(10), 30)]
    model = TasteModel([TasteExample(background[0], 1.0, 1.0)], [], Crowd.of(background), {"words": 1.0, "origin": 1.0})

    own, topic = model.space.place([item_of(story) for story in topics.stories([3, 3, 4])])

    assert own[0] @ own[1] < 0.6 < 0.8 < topic[0] @ topic[1]
    assert abs(topic[0] @ topic[2]) < 0.2


@pytest.mark.parametrize(
    ("likes_a_day", "holds"),
    [([3] * 25, True), ([1, 0, 0] * 8, True), ([3] * 24 + [0], True), ([3] * 20 + [0] * 5, False)],
)
def test_only_a_lasting_fall_in_likes_puts_earlier_ones_in_doubt(likes_a_day, holds):
    liked = torch.tensor([float(n < likes) for likes in likes_a_day for n in range(4)])
    ones = torch.ones(len(liked))

    left = still_true(ones[:, None], liked, ones, torch.arange(len(liked)) // 4 * 1.0)[0]

    assert left > 0.95 if holds else left < 0.2
