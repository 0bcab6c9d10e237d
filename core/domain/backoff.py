"""How long to wait before trying again."""

from datetime import timedelta
from typing import TypeVar

Wait = TypeVar("Wait", float, timedelta)


def back_off(failures: int, first: Wait, longest: Wait, factor: int = 2) -> Wait:
    """Returns `first` after one failure, and `factor` times as much after each further one, up to `longest`."""
    wait = first
    for _ in range(failures - 1):
        if wait >= longest:
            break
        wait *= factor
    return min(wait, longest)
