"""Notices that a desk has stopped liking a topic. Fading alone would take months to free its slots."""

import math

import torch
from torch import Tensor

RECENT_STORIES = 300
MOMENTS = 20  # at which a change is looked for
CHANGES_A_DAY = 0.001
LIKED_AFTERWARDS = 0.12  # the share of likes on a topic that a desk no longer cares for
SAME_TOPIC_FROM, SAME_TOPIC_FULL = 0.2, 0.6  # cosines
LEFT = 0.1  # of a like that is surely out of date


def still_true(topics: Tensor, liked: Tensor, weights: Tensor, days: Tensor) -> Tensor:
    """Returns how much of each story's like still holds, by a Bayesian test for a later fall in the share of likes.

    The fall may be on the story's own topic, or on the whole desk, where it shows sooner.
    """
    recent = days.argsort(stable=True)[-RECENT_STORIES:]
    known = days[recent].unique()[:-1]  # One bad day is no change of taste.
    bounds = known[torch.linspace(0, len(known) - 1, min(len(known), MOMENTS + 1)).round().long()]
    moments, priors = bounds[1:], CHANGES_A_DAY * bounds.diff().clamp(max=7).float()

    near = ((topics @ topics[recent].T - SAME_TOPIC_FROM) / (SAME_TOPIC_FULL - SAME_TOPIC_FROM)).clamp(0, 1)
    counted = torch.cat([near, torch.ones(1, len(recent))]) * weights[recent].clamp(max=1)  # (topics + desk, recent)
    likes, dislikes = counted * liked[recent], counted * (1 - liked[recent])
    after = (days[recent, None] >= moments).float()  # (recent, moments)
    changed = _log_evidence(likes @ (1 - after), dislikes @ (1 - after)) + _log_unloved(likes @ after, dislikes @ after)
    totals = likes.sum(1, keepdim=True), dislikes.sum(1, keepdim=True)
    steady = torch.logaddexp(_log_evidence(*totals), _log_unloved(*totals))
    odds = priors * (changed - steady).clamp(max=20).exp()
    against = ((odds[:-1] + odds[-1]) * (days[:, None] < moments)).sum(1)
    # Squared, because most desks do not change, and a faint doubt would cost them a little every day.
    return LEFT + (1 - LEFT) / (1 + against.square())


def _log_unloved(likes: Tensor, dislikes: Tensor) -> Tensor:
    return likes * math.log(LIKED_AFTERWARDS) + dislikes * math.log(1 - LIKED_AFTERWARDS)


def _log_evidence(likes: Tensor, dislikes: Tensor) -> Tensor:
    """Returns the log evidence for one steady share of likes, which may be any."""
    return (likes + 1).lgamma() + (dislikes + 1).lgamma() - (likes + dislikes + 2).lgamma()
