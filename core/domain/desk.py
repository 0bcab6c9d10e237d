"""Describes a desk: one channel's place, schedule and settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from core.domain.alerts import AlertMode
from core.domain.chat import Place
from core.domain.emoji import DEFAULT_MEANINGS
from core.domain.schedule import Calendar, Schedule
from core.domain.stored import stored_as


@dataclass(frozen=True)
class Preferences:
    """Holds what editors can change with `set`."""

    size: int = field(default=8, metadata=stored_as("size"))
    threaded: bool = field(default=False, metadata=stored_as("threaded"))
    compact: bool = field(default=False, metadata=stored_as("compact"))
    unsure: int = field(default=0, metadata=stored_as("unsure"))  # how many unsure watchlist stories to show
    meanings: Mapping[str, str] = field(default_factory=lambda: dict(DEFAULT_MEANINGS), metadata=stored_as("meanings"))
    editors: list[str] = field(default_factory=list, metadata=stored_as("editors"))
    sharing: bool = field(default=True, metadata=stored_as("sharing"))
    alerts: str = field(default=AlertMode.OFF, metadata=stored_as("alerts"))
    quiet_hours: list[str] = field(default_factory=lambda: ["22:00", "07:00"], metadata=stored_as("quiet_hours"))
    recap: Mapping[str, Any] | None = field(default=None, metadata=stored_as("recap"))  # weekday, time and asked_at
    summaries: bool = field(default=True, metadata=stored_as("summaries"))


@dataclass(frozen=True)
class Desk:
    """Holds a channel's own settings, and what it has learnt beside its votes."""

    id: int
    place: Place
    contact: str
    created_at: datetime
    calendar: Calendar
    paused: bool
    preferences: Preferences
    tuning: dict[str, Any] | None
    sentiment_head: bytes | None
    paused_until: datetime | None = None  # A timed pause ends by itself then.

    @property
    def schedule(self) -> Schedule:
        return self.calendar.schedule
