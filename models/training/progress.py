"""Shows on standard error how far a long step has come."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

LINE_SECONDS = 15.0


def notes(quiet: bool = False) -> Console:
    return Console(stderr=True, quiet=quiet, highlight=False, markup=False, soft_wrap=True)


@contextmanager
def progress(name: str, console: Console) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. A terminal gets a bar, and a log gets a line now and then."""
    if console.is_terminal:
        with Progress(console=console, transient=True) as bar:
            task = bar.add_task(name, total=1.0)
            yield lambda done: bar.update(task, completed=done)
        return
    next_line = 0.0

    def print_line(done: float) -> None:
        nonlocal next_line
        if time.monotonic() >= next_line:
            next_line = time.monotonic() + LINE_SECONDS
            console.print(f"{name}: {min(done, 1):.0%}")

    yield print_line
