"""`newsdesk run` in a child process, with only its clock, Discord's address and named constants changed."""

import asyncio
import multiprocessing
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil

from benchmarks.rig.clock import Clock
from bot.runtime import before_loading

LOG = "log"
# A process that starts with these computes as most rented servers do, with neither bfloat16 nor AVX-512.
AVX2_ALONE = {
    "NEWSDESK_PRECISION": "float32",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}
_GIVEN_ENVIRONMENT = dict(os.environ)


@dataclass(frozen=True)
class Launch:
    folder: Path  # holds the data folder and the log
    environment: Mapping[str, str]
    clock: Clock
    discord_port: int
    constants: Mapping[str, object] = field(default_factory=dict)  # by dotted name
    forked: bool = True  # from a server that has torch and the models loaded, which saves seconds on each start


class Bot:
    def __init__(self, launch: Launch) -> None:
        before_loading()  # The child imports numpy before it gets to `run`, and inherits the environment.
        context = multiprocessing.get_context("forkserver" if launch.forked else "spawn")
        context.set_forkserver_preload(["__main__", "benchmarks.rig.preloaded"])
        self._child = context.Process(target=_run, args=(launch,), daemon=True)
        self._child.start()
        self.process = psutil.Process(self._child.pid)

    @property
    def alive(self) -> bool:
        return self._child.is_alive()

    def retraining(self) -> list[psutil.Process]:
        return self.process.children()

    async def kill(self) -> None:
        """With its retraining, as a supervisor or a power cut would."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self._child.kill()
        await asyncio.to_thread(self._child.join)

    async def terminate(self) -> int | None:
        """The exit status, or None if it had to be killed."""
        self._child.terminate()
        await asyncio.to_thread(self._child.join, 30)
        status = self._child.exitcode
        await self.kill()
        return status


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def clean_environment(folder: Path) -> dict[str, str]:
    """Without the developer's own tokens, database or data."""
    kept = {k: v for k, v in _GIVEN_ENVIRONMENT.items() if not k.startswith(("SLACK_", "DISCORD_", "DATABASE_URL"))}
    return kept | {"NEWSDESK_HOME": str(folder / "home"), "NEWSDESK_FETCH_PAGES": "off", "NO_PROXY": "127.0.0.1"}


def _end_with_the_benchmark() -> None:
    multiprocessing.parent_process().join()
    os.killpg(0, signal.SIGKILL)


def _run(launch: Launch) -> None:
    import discord
    import yarl

    from bot import app
    from bot.cli.main import main

    before_loading()
    os.setpgid(0, 0)
    threading.Thread(target=_end_with_the_benchmark, daemon=True).start()
    os.chdir(launch.folder)
    environment = clean_environment(launch.folder) | launch.environment
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND), sys.stderr.fileno())

    discord.http.Route.BASE = f"http://127.0.0.1:{launch.discord_port}"
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://127.0.0.1:{launch.discord_port}/")
    app.open_newsroom = partial(app.open_newsroom, now=launch.clock.now)
    for name, value in {"bot.discord.gateway.datetime": launch.clock, **launch.constants}.items():
        module, _, constant = name.rpartition(".")
        assert hasattr(pkgutil.resolve_name(module), constant), name
        setattr(pkgutil.resolve_name(module), constant, value)
    sys.argv = ["newsdesk", "run"]
    main()
