"""Tests what all the training commands promise."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from bot.cli.main import app
from models.errors import UserError
from models.training import loop
from tests.support.frontpage import archive, write_archive

TASKS = ["frontpage", "significance", "sentiment", "titles", "classifier"]


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


@pytest.fixture(autouse=True)
def rows(isolated):
    write_archive(Path("frontpage.csv"), archive())
    lines = [f"shares soar {n},positive\nshares plunge {n},negative\n" for n in range(20)]
    for task in ("sentiment", "classifier"):
        Path(f"{task}.csv").write_text("text,label\n" + "".join(lines))


def test_each_takes_minutes():
    commands = get_command(app).commands["train"].commands
    assert [name for name, each in commands.items() if any("--minutes" in p.opts for p in each.params)] == TASKS
    assert list(commands) == TASKS


def test_each_speaks_before_it_loads_torch():
    script = f"""
import sys
from typer.testing import CliRunner
from bot.cli.main import app
sys.modules["torch"] = None
for task in {TASKS}:
    print(CliRunner().invoke(app, f"train {{task}} {{task}}.csv").stderr, end="")
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert [line.split()[0] for line in said.splitlines() if not line.startswith("Cleaning")] == ["Reading"] * len(
        TASKS
    )


@pytest.mark.parametrize("options", ["frontpage --arch hybrid", "sentiment --arch lstm", "classifier"])
def test_minutes_reach_the_training_loop(options, monkeypatch):
    allowed = []
    monkeypatch.setattr(loop._Run, "time_used", lambda run: allowed.append(run.plan.seconds) or 1.0)
    report = run(f"train {options} {options.split()[0]}.csv --hidden 8 --epochs 50 --minutes 2").stderr
    assert "epoch 1:" in report and "epoch 2:" not in report
    assert set(allowed) == {60 if "frontpage" in options else 120}  # A scorer is trained, and then refitted.


@pytest.mark.parametrize(
    "command",
    [
        "frontpage frontpage.csv --arch average",
        "frontpage frontpage.csv --arch lstm --vectors frontpage.csv",
        "frontpage frontpage.csv --arch lstm --embeddings frozen",
        "sentiment sentiment.csv --arch lstm --pretrain word2vec",
        "classifier classifier.csv --pretrain word2vec",
    ],
)
def test_without_gensim_what_needs_it_says_so(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(UserError, match="needs gensim"):
        run(f"train {command}")


def test_stored_scorers_of_every_architecture_serve_without_gensim(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with zipfile.ZipFile(Path(__file__).parents[1] / "stored" / "schema-0002.zip") as backup:
        backup.extractall("home")
    for version in range(1, 5):
        run(f"models promote frontpage {version}")
        assert 0 < json.loads(run("score compiler rust garden --json").stdout)["probability"] < 1
