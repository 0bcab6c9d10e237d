"""Limits how often one member may do something."""

from collections import Counter
from datetime import datetime, timedelta

from models.errors import UserError


class Throttle:
    """Counts each member's commands, and starts afresh every minute so that it never grows."""

    def __init__(self, most: int, what: str) -> None:
        self._most, self._what = most, what
        self._counts: Counter[str] = Counter()
        self._until: datetime | None = None

    def admit(self, member: str, now: datetime) -> None:
        if self._until is None or not self._until - timedelta(minutes=1) <= now < self._until:
            self._counts.clear()
            self._until = now + timedelta(minutes=1)
        self._counts[member] += 1
        if self._counts[member] > self._most:
            raise UserError(f"Each member gets {self._most} {self._what} a minute. Try again in a minute.")
