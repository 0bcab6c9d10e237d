"""Runs the weekly retraining in a child process at low priority. Run as a module, this is that child."""

import asyncio
import logging
import os
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from bot.home import open_database
from bot.logs import configure_logging
from bot.settings import load_settings
from core.inference.serving import Models
from core.store import retention

if TYPE_CHECKING:  # The child lowers its priority before it imports torch.
    from core.jobs.services import Services
from models.nn.hub import choose_encoder

log = logging.getLogger("bot.retraining")

JOB = "retraining"
EVERY = timedelta(weeks=1)
RETRY_AFTER = timedelta(hours=12)
LONGEST_RUN = timedelta(hours=6)


async def retrain_if_due(services: "Services") -> None:
    started = services.now()
    # Claimed only until the retry, so that a run that dies with the bot is made again.
    if not await services.db.write(retention.claim_job, JOB, started, first_in=EVERY, next_in=RETRY_AFTER):
        return
    # One thread leaves the other cores to the bot. -P keeps a `core` or `models` in the working folder out.
    child = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        "-m",
        "bot.retraining",
        started.isoformat(),
        stdin=asyncio.subprocess.DEVNULL,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    )
    try:
        async with asyncio.timeout(LONGEST_RUN.total_seconds()):
            code = await child.wait()
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    if code:
        log.error(
            "Retraining ended with status %d. The steps that failed changed nothing, and it will run again.", code
        )
    else:
        await services.db.write(retention.postpone_job, JOB, started + EVERY)


def _child() -> None:
    if sys.platform != "win32":
        os.nice(19)
    with suppress(OSError):  # When memory runs out, Linux is to end this process and not the bot.
        Path("/proc/self/oom_score_adj").write_text("1000")
    from core.jobs.weekly import retrain_everything

    settings = load_settings()
    configure_logging(settings)
    choose_encoder(settings.encoder, settings.precision)
    complete = retrain_everything(open_database(settings), Models(settings.home), datetime.fromisoformat(sys.argv[1]))
    sys.exit(0 if complete else 1)


if __name__ == "__main__":
    _child()
