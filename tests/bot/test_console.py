import io
import re
from datetime import timedelta

import pytest

from bot.app import open_newsroom, serve
from bot.console.adapter import ConsoleChat
from bot.settings import Settings
from tests.support.office import MONDAY, SPACE
from tests.support.web import Site, rss


@pytest.fixture
def console(capsys):
    """Runs the bot until the typed lines end, and returns what it printed."""
    clock = [MONDAY]

    def now():
        clock[0] += timedelta(milliseconds=1)
        return clock[0]

    async def run(*lines, **options):
        settings = Settings(time_zone="Europe/London", **options)
        async with open_newsroom(settings, now) as newsroom:
            await serve(settings, newsroom, [ConsoleChat(settings, newsroom, now, io.StringIO("\n".join(lines)))])
        return capsys.readouterr().out

    return run


def stories(screen):
    return re.findall(r"^ \d\. (.+)$", screen, re.MULTILINE)


async def test_it_opens_with_a_sample_digest_and_takes_votes(console, tmp_path):
    screen = await console("+1, -2", "+3", "3 none", "+99", "1 🦆", "/newsdesk export", "export", "quit", "+4")
    first, second, *_ = shown = stories(screen)
    assert len(shown) == 8 and f"👍 {first}\n👎 {second}" in screen
    assert "no story 99" in screen and "means nothing" in screen
    exported = (tmp_path / "newsdesk-votes-2027-01-04-2.csv").read_text("utf-8-sig").splitlines()
    assert [row.rpartition(",")[2] for row in exported] == ["vote", "1", "-1"]


async def test_each_start_shows_unseen_stories_and_then_the_last_digest_again(console):
    first = await console("/newsdesk set size 20", "now", "now")
    second, third = await console(), await console("+1")
    assert len(set(stories(first))) == len(stories(first))
    assert stories(second) and not set(stories(second)) & set(stories(first))
    assert "posted nothing" in third and stories(third) == stories(second) and f"👍 {stories(third)[0]}" in third


async def test_a_real_source_replaces_the_samples_and_cannot_drive_the_terminal(console):
    with Site() as site:
        address = site.serve("/feed", rss([(f"{SPACE[0]} [bold]now[/bold]", "https://sky.example/1", MONDAY)]))
        assert "NEWSDESK_ALLOWED_HOSTS" in await console(f"/newsdesk add {address}")
        assert site.hits("/feed") == 0
        screen = await console(f"/newsdesk add {address}", "now", "/score a\x1b[2Jb", allowed_hosts=[site.host])
    assert stories(screen)[8:] == [f"{SPACE[0]} [bold]now[/bold]"] and "\x1b" not in screen


async def test_a_real_story_is_no_repeat_of_a_sample(console):
    headline = stories(await console())[0]
    with Site() as site:
        address = site.serve("/feed", rss([(headline, "https://real.example/1", MONDAY)]))
        screen = await console(f"/newsdesk add {address}", "now", allowed_hosts=[site.host])
    assert stories(screen)[8:] == [headline]


async def test_the_operator_is_not_throttled(console):
    assert (await console(*["sources"] * 40)).count("follows no source") == 40


async def test_a_compact_digest_takes_only_likes(console, tmp_path):
    screen = await console("set layout compact", "now", "+2", "+3", "3 none", "-1", "export")
    (row,) = (tmp_path / "newsdesk-votes-2027-01-04.csv").read_text("utf-8-sig").splitlines()[1:]
    assert stories(screen)[9] in row and row.endswith(",1") and "takes only likes" in screen
