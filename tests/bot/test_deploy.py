import re
from pathlib import Path

from bot.connection import GRACE
from core.jobs.courier import STOP_SECONDS

ROOT = Path(__file__).parents[2]
UNIT = (ROOT / "deploy/newsdesk.service").read_text()


def test_systemd_keeps_the_bot_when_its_child_runs_out_of_memory():
    assert "OOMPolicy=continue" in UNIT.splitlines()


def test_systemd_and_docker_wait_longer_than_a_clean_stop_takes():
    (systemd,) = re.findall(r"^TimeoutStopSec=(\d+)$", UNIT, re.MULTILINE)
    (docker,) = re.findall(r"--stop-timeout (\d+)", (ROOT / "docs/operating.md").read_text())
    assert min(int(systemd), int(docker)) >= 2 * (STOP_SECONDS + GRACE)
