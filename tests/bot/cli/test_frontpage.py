import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli import frontpage
from bot.cli.main import app
from core.inference.frontpage import item_of
from core.inference.serving import scorer_item
from core.sources.http import web
from models.errors import UserError
from models.frontpage.items import Item
from models.frontpage.scorer import load_scorer
from models.frontpage.train import report
from tests.support.frontpage import archive, write_archive
from tests.support.optional import needs_gensim
from tests.support.web import Site

QUICK = "--epochs 2 --hidden 8 --learning-rate 0.03"


def run(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


def records(command):
    return [json.loads(line) for line in run(command).stdout.splitlines()]


@pytest.fixture
def stories(isolated):
    write_archive(Path("stories.csv"), archive())


@pytest.fixture
def no_plot(monkeypatch):
    monkeypatch.setattr(report, "save_plot", lambda *_: None)


def test_a_score_says_what_it_means():
    shown = run("score How I wrote a SQLite clone").stdout
    assert re.search(r"\nSize: minor news.\n.* \d+%, against 1\d% for a typical Hacker News \w+. L\w+ed by", shown)
    assert "means little" in run(["score", "Die Aktie fällt nach den schwachen Zahlen"]).stdout


def test_json_keeps_the_chance_of_what_is_no_headline():
    news, dud = records(["score", "Fed cuts rates by half a point || ok thanks, see you at lunch", "--json"])
    assert list(dud) == ["headline", "probability", "significance", "is_headline"]
    assert (news["is_headline"], dud["is_headline"]) == (True, False) and news["probability"] > dud["probability"] > 0


def test_a_file_gives_a_line_a_row_in_order(monkeypatch):
    monkeypatch.setattr(frontpage, "ROWS_AT_ONCE", 2)
    Path("new.csv").write_text("Title,url,sharer\nA parser (2019),https://github.com/a/b,pg|dang\n,x.test,\nZig,,\n")
    rows = records("score --file new.csv --json")
    assert [row["headline"] for row in rows] == ["A parser (2019)", "", "Zig"]
    (single,) = records("score A parser --url https://github.com/a/b --sharer dang|pg --json")
    assert rows[0]["probability"] == pytest.approx(single["probability"], abs=0.003)
    assert rows[0]["probability"] != records("score A parser --json")[0]["probability"]


@pytest.mark.parametrize(
    ("url", "domain", "path"),
    [("https://www.a.test/b?c", "a.test", "/b?c"), ("a.test", "a.test", "/"), ("not a link", "", "")],
)
def test_a_link_becomes_a_domain_and_a_path(url, domain, path):
    assert item_of("Headline", url) == Item("Headline", domain, (), path)


def test_train_promote_score_and_roll_back(stories):
    trained = run(f"train frontpage stories.csv --arch hybrid {QUICK} --grid l1=0,0.1 --audience Cheesemongers").stdout
    for part in ("Split by time", "l1=0.1", "AUC", "top-tenth lift", "F-beta (0.667)", "Confusion", "Calibration"):
        assert part in trained
    assert Path(trained.split("Training curves: ")[1].strip()).read_bytes().startswith(b"\x89PNG")
    assert "Hacker News" in run("score garden rust").stdout

    run("models promote frontpage 1")
    assert "typical Cheesemongers submission" in run("score garden rust").stdout
    assert re.search(r"\* +1 .* hybrid, 300 rows, for Cheesemongers\n +auc (0\.[5-9]|1,)", run("models").stdout)
    run("models rollback frontpage")
    assert [row["serving"] for row in records("models list frontpage --json")] == [True, False]


def test_a_worse_model_serves_only_when_forced(stories, no_plot):
    def serving():
        return [row["number"] for row in records("models list frontpage --json") if row["serving"]]

    train = "train frontpage stories.csv --arch hybrid --no-refit --serve"
    report = run(f"{train} {QUICK}").stdout
    assert re.search(r"on the same 45 test rows:\n.*\n  new +[01]\.\d+ .*\n  serving +0\.\d+ ", report)
    with pytest.raises(UserError, match="Version 2 did worse"):
        run(f"{train} --hidden 2 --epochs 1 --learning-rate 1e-7")
    assert serving() == [1]
    (forced,) = records(f"{train} --hidden 2 --epochs 1 --learning-rate 1e-7 --force --json")
    assert forced["compared_auc"] < forced["serving_auc"]
    assert serving() == [3]

    Path(forced["model"]).write_bytes(b"damaged")
    assert "The serving model is left out" in run(f"{train} {QUICK}").stderr
    assert serving() == [4]


def test_a_damaged_version_is_not_promoted(stories, no_plot):
    (trained,) = records(f"train frontpage stories.csv --arch hybrid {QUICK} --no-refit --json")
    Path(trained["model"]).write_bytes(Path(trained["model"]).read_bytes()[:-9])
    with pytest.raises(UserError, match="cannot be read"):
        run("models promote frontpage 1")


def test_a_desks_export_with_no_links_or_dates(no_plot):
    write_archive(Path("votes.csv"), archive(), ["headline", "vote"])
    (trained,) = records(f"train frontpage votes.csv {QUICK} --serve --json")
    assert trained["auc"] == trained["auc_headline_alone"] > 0.7
    liked, other = (records(f"score garden {word} railway --json")[0]["probability"] for word in ("rust", "winter"))
    assert liked > other
    assert not load_scorer(Path(trained["model"])).network.corrected
    assert records("score ok thanks, see you at lunch --json")[0]["is_headline"] is False


def test_an_lstm_pretrains_on_unlabelled_text(stories, no_plot):
    Path("wire.csv").write_text("headline\n" + "markets rally again\n" * 20)
    result = run(
        f"train frontpage stories.csv --arch hybrid {QUICK} --pretrain lm --unlabelled wire.csv --pretrain-epochs 1"
    )
    assert result.stderr.count("Language model, epoch 1") == 1
    assert b'\\"rally\\"' in Path("home/models/frontpage/1.safetensors").read_bytes()


def test_recent_hacker_news_goes_on_from_the_shipped_model(monkeypatch, no_plot):
    def search(request):
        start = int(re.findall(r"\d+", request.query["numericFilters"])[0])
        hit = {"url": "https://a.test/", "author": "poster"}
        return {
            "hits": [hit | {"created_at_i": start + n, "title": f"Story {n}", "points": n % 2 * 50} for n in range(40)]
        }

    with Site() as site:
        site.serve("/algolia/search_by_date", search)
        local = site.web()
        monkeypatch.setattr(web, "Web", lambda **_: local)
        run("train frontpage --from hn --days 2 --no-refit")
    assert len(list(Path("home/hn-history").glob("*.json"))) == 2
    trained = records("models list frontpage --json")[1]
    assert trained["note"] == "encoder, 80 rows, for Hacker News"
    network = load_scorer(Path(trained["path"])).network
    assert network.reader and network.corrected


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("score", "Give a headline"),
        ("score words --file stories.csv", "nothing beside it"),
        ("train frontpage", "either a file"),
        ("train frontpage stories.csv --pretrain lm", "for an LSTM"),
        ("train frontpage stories.csv --arch lstm --unlabelled stories.csv", "needs a method"),
        ("train frontpage stories.csv --arch lstm --layers 2", "for --arch encoder"),
        pytest.param(
            "train frontpage stories.csv --arch average --vectors none.vec", "cannot be read", marks=needs_gensim
        ),
        ("train frontpage stories.csv --dropout nan", "from 0 to 0.95"),
        ("train frontpage stories.csv --grid colour=red", "cannot vary"),
        ("train frontpage stories.csv --grid hidden=wide", "whole numbers"),
        ("train frontpage stories.csv --layers 7", "the encoder has 6"),
        ("models promote ../frontpage 1", "no model called"),
        ("models rollback frontpage", "nothing to roll back"),
    ],
)
def test_a_mistake_is_named(stories, command, fault):
    with pytest.raises(UserError, match=fault):
        run(command)


def test_zero_beside_minus_one_is_refused_as_ambiguous():
    Path("votes.csv").write_text("headline,vote\nA,1\nB,0\nC,-1\n")
    with pytest.raises(UserError, match=r"line 3.*no opinion"):
        run("train frontpage votes.csv")


def test_a_text_post_has_no_link_as_in_training():
    link, site = "https://news.ycombinator.com/item?id=1", "news.ycombinator.com"
    assert item_of("Ask HN: Why?", link) == scorer_item("Ask HN: Why?", link, site) == Item("Ask HN: Why?")


def test_json_may_come_before_list():
    assert records("models --json list frontpage") == records("models list frontpage --json") != []
