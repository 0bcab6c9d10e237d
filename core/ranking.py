"""The order of a desk's stories: its own taste, plus a shared score that gives way as votes arrive."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import torch

from core.influence import Verdict, identity, verdicts
from core.stories import Interest, Story, Vote
from core.tuning import Tuning
from models.taste import TasteModel, fit_model

BACKGROUND_SIZE = 3000


@dataclass(frozen=True, slots=True)
class Ranked:
    story: Story
    score: float


@dataclass(frozen=True, eq=False)
class Taste:
    model: TasteModel | None
    verdicts: Sequence[Verdict]
    interests: Sequence[Interest]
    background: Sequence[Story]
    now: datetime
    tuning: Tuning

    @property
    def learned(self) -> bool:
        return self.model is not None


def fit_taste(
    votes: Sequence[Vote],
    interests: Sequence[Interest],
    background: Sequence[Story],
    now: datetime,
    tuning: Tuning | None = None,
) -> Taste:
    tuning = tuning or Tuning()
    judged = verdicts(votes, tuning.memory)
    voted = {identity(verdict.story) for verdict in judged}
    unvoted = [story for story in background if identity(story) not in voted][:BACKGROUND_SIZE]
    model = None
    if judged or interests:
        vectors = [v.story.vector for v in judged] + [i.vector for i in interests] + [s.vector for s in unvoted]
        targets = [1.3 * v.approval - 0.3 for v in judged] + [1.0] * len(interests) + [0.0] * len(unvoted)
        weights = [v.weight for v in judged] + [1.0] * len(interests) + [0.03] * len(unvoted)
        model = fit_model(torch.from_numpy(np.stack(vectors)), targets, weights)
    return Taste(model, judged, interests, unvoted, now, tuning)


def rank(taste: Taste, stories: Sequence[Story], now: datetime) -> list[Ranked]:
    if not stories:
        return []
    scores = np.array(
        [
            0.06 * np.log2(max(1, len({share.source for share in story.shares})))
            + 0.05 * 0.5 ** ((now - story.dated_at).total_seconds() / 86400)
            + 0.3 * story.chance / (1 + len(taste.verdicts) / 5)
            for story in stories
        ]
    )
    if taste.model:
        scores += taste.model.score(torch.from_numpy(np.stack([story.vector for story in stories]))).numpy()
    return [Ranked(stories[row], float(scores[row])) for row in np.argsort(-scores, kind="stable")]


def own_scores(taste: Taste, stories: Sequence[Story]) -> np.ndarray:
    return np.array([rank(taste, [story], story.dated_at)[0].score for story in stories])


def scores_at(taste: Taste, stories: Sequence[Story], moments: Sequence[datetime]) -> np.ndarray:
    return np.array([rank(taste, [story], at)[0].score for story, at in zip(stories, moments, strict=True)])
