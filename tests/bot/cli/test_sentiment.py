import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli import sentiment
from bot.cli.main import app
from models.errors import UserError

LSTM = "train sentiment labels.csv --arch lstm --embedding 16 --hidden 16 --serve"


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def records(command):
    return [json.loads(line) for line in run(command).stdout.splitlines()]


@pytest.fixture(autouse=True)
def labels(isolated):
    rows = [f"good good good {n},Negative\nawful awful awful {n},Off topic\n" for n in range(200)]
    Path("labels.csv").write_text("text,label\n" + "".join(rows) + "Die Aktie fällt nach schwachen Zahlen,neutral\n")


def test_one_text_names_the_company():
    line = run(["sentiment", "Acme's profit doubles\x1b", "--entity", "Acme"]).stdout
    assert line.startswith("positive for Acme (") and line.endswith("%): Acme's profit doubles \n")


def test_a_file_gives_a_line_a_row_in_order(monkeypatch):
    monkeypatch.setattr(sentiment, "ROWS_AT_ONCE", 2)
    Path("new.csv").write_text("text,entity\nApple pie with cream,\n,Intel\nIntel shares plunge,Intel\n")
    rows = records("sentiment --file new.csv --entity Apple --json")
    assert [(row["entity"], row["label"]) for row in rows] == [
        ("Apple", "off-topic"),
        ("Intel", "unsure"),
        ("Intel", "negative"),
    ]
    assert list(rows[0]["scores"]) == ["positive", "negative", "neutral", "off-topic"]
    assert [row.get("reason") for row in rows] == [None, "not English, or no words", None]


@pytest.mark.parametrize("options", ["", "--pretrain lm --unlabelled labels.csv --pretrain-epochs 1"])
def test_a_trained_lstm_serves(options):
    report = run(f"{LSTM} {options}").stderr
    assert "Left out 1 of 401 rows" in report and "No training row is positive or neutral" in report
    assert records(["sentiment", "good good good 7", "--json"])[0]["label"] == "negative"


def test_a_worse_model_serves_only_when_forced():
    def serving():
        return [row["number"] for row in records("models list sentiment --json") if row["serving"]]

    # The shipped model has the labels right, and an LSTM knows none of the words that it is validated on.
    rises = "soar surge jump rally climb rocket rebound advance gain rise leap".split()  # noqa: SIM905
    falls = "plunge slump tumble sink crash slide dive drop fall collapse plummet".split()  # noqa: SIM905
    rows = [f"The shares {up},positive\nThe shares {down},negative\n" for up, down in zip(rises, falls, strict=True)]
    Path("labels.csv").write_text("text,label\n" + "".join(rows))
    with pytest.raises(UserError, match="Version 1 did worse"):
        run(LSTM)
    assert serving() == [0]
    run(f"{LSTM} --force")
    assert serving() == [2]


def test_the_encoder_continues_the_shipped_model():
    Path("few.csv").write_text("".join(Path("labels.csv").read_text().splitlines(True)[:21]))
    assert "(serving model: " in run("train sentiment few.csv --epochs 1 --serve --force").stderr
    assert records(["sentiment", "Acme's profit doubles", "--json"])[0]["label"] == "positive"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sentiment", "either a text or --file"),
        ("sentiment text --file labels.csv", "either a text or --file"),
        ("train sentiment labels.csv --pretrain lm", "--arch lstm"),
        ("train sentiment odd.csv", "line 2"),
    ],
)
def test_bad_input_is_one_clear_error(command, cause):
    Path("odd.csv").write_text("text,label\nfine,splendid\n")
    with pytest.raises(UserError, match=f"(?i){cause}"):
        run(command)
