from math import log, nan

import numpy as np
import pytest
import torch

from models.sentiment.loss import ON_TOPIC, as_targets, row_losses, target_of
from models.sentiment.metrics import figures_of, unsure_threshold


def gradient(target, logits=(0.0, 0.0, 0.0, 0.0)):
    logits = torch.tensor([logits], requires_grad=True)
    row_losses(logits, torch.tensor([target])).sum().backward()
    return logits.grad[0].round(decimals=5).sign().tolist()


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (target_of("negative"), [1, -1, 1, 1]),
        (target_of("off-topic"), [1, 1, 1, -1]),
        (ON_TOPIC, [0, 0, 0, 1]),
        ((1, 0, nan, 0), [-1, 1, 0, 1]),
        ((0, 0, 1, nan), [1, 1, -1, 0]),
    ],
)
def test_a_label_moves_only_the_outputs_that_it_speaks_of(target, expected):
    assert gradient(target) == expected


def test_a_network_has_nothing_to_learn_from_its_own_answers():
    logits = [log(score / (1 - score)) for score in (0.4, 0.1, 0.2, 0.3)]
    assert gradient(as_targets(torch.tensor([logits]))[0].tolist(), logits) == [0, 0, 0, 0]


def test_a_set_without_off_topic_is_scored_on_the_polarities():
    scores = np.array([[0.2, 0.1, 0, 0.9], [0.1, 0.8, 0, 0.1]])
    assert figures_of(scores, ["positive", "negative"])["accuracy"] == 1
    assert figures_of(scores, ["off-topic", "negative"])["caught at 5% lost"] == 1


def test_the_threshold_covers_the_answers_that_are_mostly_wrong():
    scores = np.array([[top, 0, 0, 0] for top in (0.2, 0.3, 0.4, 0.5, *[0.9] * 96)])
    assert unsure_threshold(scores, np.arange(100) < 2) == 0.4
    assert unsure_threshold(scores, np.zeros(100, bool)) == 0
