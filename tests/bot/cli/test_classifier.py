import json
import os
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from models.classifier import train
from models.errors import UserError
from models.versions import Versions

TRAIN = "train classifier labels.csv --embedding 16 --hidden 16 --word-dropout 0 --epochs 8"


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


@pytest.fixture(autouse=True)
def labels(isolated):
    """There are rows enough to learn by a wide margin, so that no answer hangs on a processor's rounding."""
    rows = [f"{n} good good,praise\n{n} awful awful,{'Blame.' if n else 'blame'}\n" for n in range(200)]
    Path("labels.csv").write_text("text,label\n" + "".join(rows))


@pytest.mark.parametrize("options", ["", "--unit characters --pretrain autoencoder --unlabelled labels.csv"])
def test_train_then_classify(options):
    report = run(f"{TRAIN} --test labels.csv {options}")
    assert (report.stdout, "Test error 0.0% on 400 rows" in report.stderr) == ("", True)
    assert run(["classify", "7 good good"]).stdout.startswith("praise  ")
    Path("new.csv").write_text("id,text\n1,3 awful awful\n2,\n3,5 good good\n")
    rows = [json.loads(line) for line in run("classify --file new.csv --model 1 --json").stdout.splitlines()]
    assert [row["text"] for row in rows] == ["3 awful awful", "", "5 good good"]
    assert (rows[0]["label"], rows[2]["label"], list(rows[0]["scores"])) == ("blame", "praise", ["blame", "praise"])
    assert min(rows[0]["scores"]["blame"], rows[2]["scores"]["praise"]) > 0.7


def test_an_interrupted_run_keeps_its_pretraining(monkeypatch, tmp_path):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(train, "fine_tune", interrupt)
        assert run(f"{TRAIN} --pretrain lm").exit_code != 0
    report = run(f"{TRAIN} --pretrain lm").stderr
    assert "Language model: resuming" in report
    assert "Language model, epoch" not in report
    assert not list((tmp_path / "home" / "checkpoints").rglob("*.safetensors"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("classify hello", "no classifier yet"),
        ("classify", "either a text or --file"),
        (f"{TRAIN} --unlabelled labels.csv", "needs a method"),
        (f"{TRAIN} --valid odd.csv", "not among the training labels"),
        ("train classifier odd.csv", "takes 2 to"),
    ],
)
def test_clear_errors(command, cause):
    Path("odd.csv").write_text("text,label\nhm,puzzled\n")
    with pytest.raises(UserError, match=cause):
        run(command)


def test_a_run_clears_only_its_own_checkpoints_and_keeps_the_folder_private(tmp_path):
    folder = tmp_path / "home" / "checkpoints" / "classifier"
    folder.mkdir(parents=True)
    for name, days in (("interrupted", 1), ("abandoned", 40)):
        (folder / name).touch()
        os.utime(folder / name, (0, time.time() - days * 86_400))
    run(f"{TRAIN} --epochs 1")
    assert [file.name for file in folder.iterdir()] == ["interrupted"]
    assert (tmp_path / "home").stat().st_mode & 0o777 == 0o700


def test_a_worse_classifier_of_the_same_labels_serves_only_by_force(tmp_path):
    versions = Versions(tmp_path / "home")
    run(f"{TRAIN} --serve")
    for name, labels in (("swapped", ("BLAME", "Praise")), ("other", ("up", "down"))):
        rows = [f"{n} good good,{labels[0]}\n{n} awful awful,{labels[1]}\n" for n in range(200)]
        Path(f"{name}.csv").write_text("text,label\n" + "".join(rows))
    worse = f"{TRAIN.replace('labels', 'swapped')} --valid labels.csv --serve"
    with pytest.raises(UserError, match="did worse than the serving model"):
        run(worse)
    assert versions.current("classifier").number == 1
    run(f"{worse} --force")
    assert versions.current("classifier").number == 3
    assert "not compared" in run(f"{TRAIN.replace('labels', 'other')} --epochs 1 --serve").stderr
    assert versions.current("classifier").number == 4
