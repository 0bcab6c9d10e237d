from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from core.domain.chat import Place
from core.domain.emoji import DEFAULT_MEANINGS
from core.domain.schedule import Calendar, Schedule


@dataclass(frozen=True)
class Preferences:
    size: int = 8
    threaded: bool = False
    unsure: int = 0  # how many of the watchlist's unsure stories to show for labelling
    meanings: Mapping[str, str] = field(default_factory=lambda: dict(DEFAULT_MEANINGS))
    editors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Desk:
    id: int
    place: Place
    contact: str
    created_at: datetime
    calendar: Calendar
    paused: bool
    preferences: Preferences
    tuning: dict[str, Any] | None
    sentiment_head: bytes | None

    @property
    def schedule(self) -> Schedule:
        return self.calendar.schedule
