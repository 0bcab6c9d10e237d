import json
from itertools import product
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from models.errors import UserError

PLACES = ("Devon", "Ohio", "Bavaria", "Kerala", "Yukon", "Tasmania", "Galicia", "Sicily")
BEES = ("Beekeepers meet in {}", "Honey harvest starts in {}", "New hives arrive in {}", "Bees swarm early in {}")
BANKS = ("Bank fails in {}", "Lender cuts 9,000 jobs in {}", "Bank fined $2bn in {}", "Insurer collapses in {}")


def run(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


def significance(headline):
    return json.loads(run("score", headline, "--json").stdout)["significance"]


def write_grades(high, low):
    rows = [f'"{text.format(place)}",{high if text in BEES else low}' for text, place in product(BEES + BANKS, PLACES)]
    Path("grades.csv").write_text("\n".join(["headline,grade", *rows]))


@pytest.mark.parametrize(("high", "low"), [(3, 1), (0.9, 0.1), (10, 2)])
def test_an_operators_grades_change_what_matters_until_a_rollback(high, low):
    bees, banks = "Apiaries report a good spring for honey", "Mortgage lender goes bankrupt"
    write_grades(high, low)
    assert "serving model" in run("train", "significance", "grades.csv", "--serve").stderr
    assert significance(bees) > significance(banks)
    run("models", "rollback", "significance")
    assert significance(bees) < significance(banks)


def test_grades_that_can_teach_nothing_are_refused():
    write_grades(2, 2)
    with pytest.raises(UserError, match="Every row has the grade 2"):
        run("train", "significance", "grades.csv")
    Path("grades.csv").write_text("headline,grade\nA bank fails,3\nA bee lands,0\n")
    with pytest.raises(UserError, match="at least 50"):
        run("train", "significance", "grades.csv")
