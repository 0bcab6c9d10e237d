import json
import subprocess
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bot.cli.main import app
from bot.settings import Settings
from core.tables.table import write_table
from tests.support.office import FOOD, SPACE, Office, open_office
from tests.support.web import Site, rss

LONG_AGO = datetime(2015, 5, 1, tzinfo=UTC)


def newsdesk(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def feed_of(headlines, title):
    return rss([(headline, Office.link(headline), LONG_AGO) for headline in headlines], title)


def test_preview_ranks_old_files_and_links_merged_and_stores_nothing():
    Path("space.xml").write_text(feed_of(SPACE + FOOD[:1], "Space"))
    with Site() as site:
        address = site.serve("/food", feed_of(FOOD, "Food"))
        every = records(newsdesk("preview", "space.xml", address, "--all", "--json"))
        top = records(newsdesk("preview", "space.xml", address, "--top", "3", "--json"))
    assert sorted(record["headline"] for record in every) == sorted(SPACE + FOOD)
    assert list(every[0]) == ["headline", "url", "summary", "score", "reason", "significance", "also"]
    assert [record["score"] for record in every] == sorted((record["score"] for record in every), reverse=True)
    assert "2 sources" in next(record["reason"] for record in every if record["headline"] == FOOD[0])
    assert len(top) == 3 and top[0] == every[0] and not Settings().home.exists()


def test_one_unreadable_feed_is_named_and_does_not_cost_the_others():
    Path("space.xml").write_text(feed_of(SPACE[:2], "Space"))
    result = newsdesk("preview", "missing.xml", "space.xml")
    assert result.exit_code == 1 and "missing.xml" in result.stderr and SPACE[0] in result.stdout


@pytest.mark.parametrize("liked", [SPACE, FOOD], ids=["space", "food"])
def test_rank_follows_the_votes_and_keeps_the_files_order(liked):
    votes = [(headline, Office.link(headline), 1 if headline in liked else -1) for headline in SPACE[:4] + FOOD[:4]]
    asked = [FOOD[4], SPACE[4], SPACE[5], FOOD[5], FOOD[4]]
    Path("votes.csv").write_bytes(write_table(["headline", "url", "vote"], votes))
    Path("new.csv").write_bytes(write_table(["Title"], [[headline] for headline in asked]))
    ranked = records(newsdesk("rank", "--votes", "votes.csv", "--file", "new.csv", "--json"))
    assert [record["headline"] for record in ranked] == asked
    wanted, others = ([r["score"] for r in ranked if (r["headline"] in liked) == side] for side in (True, False))
    assert min(wanted) > max(others)


def test_doctor_names_missing_tokens_and_a_missing_encoder(monkeypatch, tmp_path):
    monkeypatch.setattr("bot.logs.configure_logging", lambda *_: None)
    sound = newsdesk("doctor")
    assert sound.exit_code == 1 and "FIX  Slack: SLACK_BOT_TOKEN" in sound.stdout
    assert "ok   Model sentiment: the shipped one." in sound.stdout
    monkeypatch.delenv("NEWSDESK_ENCODER", raising=False)
    Path(".env").write_text(f"NEWSDESK_ENCODER={tmp_path}")
    assert "holds no readable BERT encoder" in newsdesk("doctor").stdout


def test_the_version_is_the_packages():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert newsdesk("--version").stdout == f"newsdesk {project['version']}\n"


def test_an_error_is_one_line_and_commands_without_a_model_do_not_import_torch():
    script = """
import atexit, sys
from typer.testing import CliRunner
from bot.cli.main import app, main
for arguments in ("--help", "models", "backup", "preview missing.xml", "train frontpage --help"):
    CliRunner().invoke(app, arguments.split())
atexit.register(lambda: print(*{"torch", "sklearn", "matplotlib", "gensim"} & set(sys.modules)))
sys.argv[1:] = ["restore", "missing.zip"]
main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (1, "\n", "newsdesk: There is no file missing.zip.\n")


async def test_a_desk_is_listed_and_erased_only_when_confirmed():
    async with open_office() as office:
        await office.say(f"add {office.feed(SPACE[:1])}")
        assert newsdesk("desks").stdout == "1  fake team news  1 source  08:00 daily (UTC)  active\n"
        assert newsdesk("desks", "--erase", 1).exit_code == 1 and "Wire" in await office.say("sources")
        assert newsdesk("desks", "--erase", 1, "--yes").exit_code == 0
        assert "no desk yet" in await office.say("sources")


def test_a_backup_goes_into_a_folder_that_is_made_for_it():
    newsdesk("desks")
    written = Path(newsdesk("backup", "backups/").stdout.strip())
    assert written.parent.name == "backups" and written.suffix == ".zip" and written.exists()
