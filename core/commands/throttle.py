from collections import Counter
from datetime import datetime, timedelta

from models.errors import UserError

COMMANDS_A_MINUTE = 30


class Throttle:
    """Counts each member's commands, and starts afresh every minute so that it never grows."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._until: datetime | None = None

    def admit(self, member: str, now: datetime) -> None:
        if self._until is None or now >= self._until:
            self._counts.clear()
            self._until = now + timedelta(minutes=1)
        self._counts[member] += 1
        if self._counts[member] > COMMANDS_A_MINUTE:
            raise UserError(f"I take {COMMANDS_A_MINUTE} commands a minute from each member. Try again in a minute.")
