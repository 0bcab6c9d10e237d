"""Sorts a watched company's stories by day, and finds the story behind a spike."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from core.digest.watchlist import Coverage, Mention
from core.domain.schedule import Schedule
from core.domain.story import Story

SMALLEST_SPIKE = 3
SPIKE_RATIO = 2  # A spike has this many times the tellings of the company's other days with news.


@dataclass(frozen=True)
class Spike:
    """A company's busiest day, and that day's biggest story."""

    day: date
    story: Story


@dataclass(frozen=True)
class Timeline:
    """A company's on-topic stories by local date, each day's biggest first."""

    company: str
    days: dict[date, list[Mention]]

    @classmethod
    def of(cls, covered: Coverage, schedule: Schedule) -> "Timeline":
        days = defaultdict(list)
        for mention in covered.biggest_first():
            days[schedule.local(mention.story.dated_at).date()].append(mention)
        return cls(covered.company.name, dict(days))

    def count(self, day: date, *labels: str) -> int:
        return sum(mention.label in labels for mention in self.days.get(day, ()))

    def spike(self) -> Spike | None:
        """Finds the day that stands out, by its stories or by how many outlets told them."""
        tellings = {day: sum(len(each.story.tellings) for each in found) for day, found in self.days.items()}
        if not tellings:
            return None
        day = max(tellings, key=lambda each: (tellings[each], each))
        others = [count for other, count in tellings.items() if other != day]
        usual = sum(others) / len(others) if others else 0
        if tellings[day] < max(SMALLEST_SPIKE, SPIKE_RATIO * usual):
            return None
        # The story should explain the longer bar, so it is of the day's prevailing sentiment.
        prevailing = max(("negative", "positive"), key=lambda label: self.count(day, label))
        mentions = [each for each in self.days[day] if each.label == prevailing] or self.days[day]
        return Spike(day, mentions[0].telling)
