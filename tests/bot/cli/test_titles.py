import json
from itertools import product
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from models.errors import UserError
from models.titles.words import title_words

FOODS = ("Beets", "Onions", "Carrots", "Beans", "Apples", "Potatoes")


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_generate_prints_one_title_a_line():
    titles = run("generate title sea otters -n 4 --seed 1").stdout.splitlines()
    assert ["Sea Otters" in title for title in titles] == [True] * 4
    as_json = run("generate title 'sea otters' --seed 1 --json").stdout.splitlines()
    assert [json.loads(line)["title"] for line in as_json] == titles[:3]


def test_a_model_trained_on_ones_own_titles_serves():
    parts = ["Roasted", "Baked", "Grilled", "Fried"], ["Beets", "Onions", "Carrots"], ["Butter", "Honey", "Lemon"]
    given = [f"{way} {food} with {extra}" for way, food, extra in product(*parts)][:-6]
    Path("titles.csv").write_text("\n".join(["title", *given, "kernel678hggy"]))
    Path("more.csv").write_text("text\nCarrots with Honey\n")
    report = run("train titles titles.csv --embedding 16 --hidden 16 --pretrain lm --unlabelled more.csv --serve")
    assert report.stderr.startswith("Reading the titles.")
    assert "Kept 30 of 31 titles (dropped: 1 auto-named)" in report.stderr
    written = run("generate title -n 5 --seed 0").stdout.splitlines()
    assert len(written) == 5
    assert not set(written) & set(given)
    assert set(title_words(" ".join(written))) <= set(title_words(" ".join(given)))
    with pytest.raises(UserError, match="group of people"):
        run("generate title Togolese people")


def test_ones_own_model_writes_no_title_about_a_group():
    parts = ["Roasted", "Baked", "Grilled", "Fried"], FOODS, ["Lunch", "Dinner", "Muslims", "Lesbians"]
    given = [f"{way} {food} for {whom}" for way, food, whom in product(*parts)][::3]
    Path("titles.csv").write_text("\n".join(["title", *given]))
    run("train titles titles.csv --embedding 16 --hidden 16 --serve")
    written = set(title_words(run("generate title -n 20 --seed 0").stdout))
    assert written & {"lunch", "dinner"} and not written & {"muslims", "lesbians"}


def test_too_few_titles_are_refused():
    Path("titles.csv").write_text("title\nOnly one title\n")
    with pytest.raises(UserError, match="at least 20"):
        run("train titles titles.csv")


def test_a_model_that_writes_nothing_new_is_still_saved(monkeypatch):
    monkeypatch.setattr("models.titles.generator.is_among", lambda *_: True)
    titles = [f"{way} {food} at Home" for way in ("Baked", "Fried", "Raw", "Hot") for food in FOODS]
    Path("titles.csv").write_text("\n".join(["title,votes", *(f"{title},#N/A" for title in titles)]))
    assert "wrote no title" in run("train titles titles.csv --embedding 8 --hidden 8 --epochs 1").stderr
    assert "titles.csv" in run("models list titles").stdout
