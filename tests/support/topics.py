"""Stories on numbered topics, whose vectors cluster as an encoder's do."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from core.domain.story import Story, Vote

NOW = datetime(2030, 3, 1, tzinfo=UTC)
CENTRES = np.random.default_rng(0).normal(size=(40, 384))


class Topics:
    def __init__(self, seed=1):
        self.random = np.random.default_rng(seed)
        self.made = 0

    def story(self, topic, **fields):
        self.made += 1
        vector = CENTRES[topic] + self.random.normal(size=384)
        unit = (vector / np.linalg.norm(vector)).astype(np.float32)
        return replace(Story(self.made, f"{topic}:{self.made}", "", "", "", NOW, unit, 0.12), **fields)

    def stories(self, topics, each=1, **fields):
        return [self.story(topic, **fields) for _ in range(each) for topic in topics]

    def history(self, count, likes):
        """Eight votes a day up to now, on stories of ten topics."""
        votes = []
        for number in range(count):
            at = NOW - timedelta(hours=3 * (count - number))
            story = self.story(int(self.random.integers(10)), dated_at=at - timedelta(hours=self.random.random()))
            votes.append(Vote(story, "", 1 if likes(story) else -1, at))
        return votes


def topic_of(story):
    return int(story.headline.split(":")[0])


def voted(stories, value=1, voter="", days_ago=0):
    return [Vote(story, voter, value, NOW - timedelta(days=days_ago)) for story in stories]
