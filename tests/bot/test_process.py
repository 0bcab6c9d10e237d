import asyncio
import os
import signal
import sqlite3
import sys
from contextlib import closing

from bot.settings import Settings
from tests.support.office import SPACE, Office
from tests.support.slack_server import APP_TOKEN, BOT_TOKEN, SlackServer
from tests.support.waiting import until
from tests.support.web import Site, rss

FEED_KEY = "feedkey0123456789"


async def test_sigterm_in_mid_digest_ends_it_cleanly_with_no_secret_in_its_log():
    with Site() as site:
        feed = site.serve("/feed", rss([(headline, Office.link(headline)) for headline in SPACE]))
        async with SlackServer() as slack:
            environment = os.environ | slack.environment
            environment |= {
                "NEWSDESK_ALLOWED_HOSTS": f"{site.host}:{site.port}",
                "NEWSDESK_LOG_LEVEL": "DEBUG",
                "NEWSDESK_SLACK_POST_INTERVAL": "30",
            }
            command = (sys.executable, "-c", "from bot.cli.main import main; main()", "run")
            bot = await asyncio.create_subprocess_exec(*command, env=environment, stderr=asyncio.subprocess.PIPE)
            try:
                await until(lambda: slack.sockets, seconds=120)
                assert "Following" in (await slack.command(f"/newsdesk add {feed}?key={FEED_KEY}")).text
                assert "404" in (await slack.command(f"/newsdesk add {site.url('/gone')}?key={FEED_KEY}")).text
                await slack.send_command("/newsdesk now")
                await until(slack.posts_in)
                bot.send_signal(signal.SIGTERM)
                # Well before the next message's turn.
                log = (await asyncio.wait_for(bot.communicate(), 20))[1].decode()
            finally:
                if bot.returncode is None:
                    bot.kill()

    assert bot.returncode == 0, log
    assert "Traceback" not in log and "ERROR" not in log
    assert not [secret for secret in (FEED_KEY, BOT_TOKEN, APP_TOKEN) if secret in log]
    with closing(sqlite3.connect(Settings().sqlite_path)) as store:
        states = [state for (state,) in store.execute("SELECT state FROM outbox ORDER BY id")]
    assert states == ["sent"] + ["waiting"] * len(SPACE)
