import multiprocessing
import time
from datetime import UTC, datetime, timedelta

START = datetime(2030, 3, 4, 7, 50, tzinfo=UTC)


class Clock:
    """Runs at the usual speed and can skip ahead, for this process and its children at once."""

    def __init__(self, start: datetime) -> None:
        self._offset = multiprocessing.RawValue("d", start.timestamp() - time.time())

    def time(self) -> float:
        return time.time() + self._offset.value

    def now(self, _zone: object = None) -> datetime:
        return datetime.fromtimestamp(self.time(), UTC)

    def skip(self, **length: float) -> None:
        self._offset.value += timedelta(**length).total_seconds()

    def skip_to(self, moment: datetime) -> None:
        self._offset.value += max(0.0, moment.timestamp() - self.time())
