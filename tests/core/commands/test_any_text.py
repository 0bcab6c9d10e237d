"""Whatever is typed after any command, it is answered, and the desk still gets its digest."""

import asyncio
import logging
import re

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from core.commands.catalogue import COMMANDS
from core.sources.http.web import Web
from core.sources.types import UnreachableError
from core.store.desk import desks
from tests.support import hostile_text
from tests.support.office import FOOD, HERE, SPACE, cards, open_office

EXAMPLES = [form.example for command in COMMANDS.values() for form in command.forms]
WORDS = sorted({word for example in EXAMPLES for word in example.split() if "://" not in word})
ODD = ["*", "**", '"*"', '""', ",", ".", "-", "$", "/", "()", "²", "٣", "9" * 30, "0", "1", "İ", "ſ", "ß", "\u0301"]
JOINING = [
    "in",
    "in:",
    "to",
    "and",
    "list",
    "until",
    "for",
    "ticker:",
    "also:",
    "ignore:",
    "Wire",
    "http://",
    "||",
    ":",
]

pieces = st.sampled_from(ODD) | st.sampled_from(JOINING) | st.sampled_from(WORDS) | hostile_text.short_text
texts = st.builds(str.join, st.sampled_from([" ", " ", ""]), st.lists(pieces, min_size=1, max_size=4))


@st.composite
def every_form(draw):
    """Draws a line for each form of each command, with arbitrary text in its blanks, and one that follows no form."""
    lines = []
    for command in COMMANDS.values():
        for usage in ("<anything>", *(form.usage for form in command.forms if form.usage)):
            text = re.sub(r"<[^>]+>|\[[^]]+]", lambda _: draw(texts), usage)
            lines.append(f"{command.name.removeprefix('newsdesk ')} {text}")
    return lines


async def run(lines):
    async with open_office() as office:
        await office.say(f"add {office.feed(SPACE[:2])}")
        for number, line in enumerate(lines):
            office.now = office.now.replace(minute=number // 10)  # This keeps within the limit on commands a minute.
            assert "fault in Newsdesk" not in await office.say(line), line
        for line in (f"add {office.feed(FOOD, 'food')}", "resume", "preview", "mute", "like", "set", "sources"):
            assert "fault in Newsdesk" not in await office.say(line, "operator"), line
        office.now = office.db.read_now(desks.find, HERE).calendar.next(office.now)
        assert cards(await office.wait())


@pytest.fixture(autouse=True)
def only_the_offices_site(monkeypatch):
    """Digits and dots can add up to any machine's address, which must not be fetched."""
    get = Web.get

    async def get_nearby(web, url, *args, **options):
        if not re.fullmatch(r"http://127\.0\.0\.1:\d+/(wire|food)", url):
            raise UnreachableError("That host cannot be reached.")
        return await get(web, url, *args, **options)

    monkeypatch.setattr(Web, "get", get_nearby)


@pytest.fixture
def no_errors_logged(caplog):
    yield
    assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.mark.usefixtures("no_errors_logged")
@settings(max_examples=4, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(lines=every_form())
def test_no_text_breaks_a_command_or_the_next_digest(tmp_path_factory, monkeypatch, lines):
    monkeypatch.setenv("NEWSDESK_HOME", str(tmp_path_factory.mktemp("home")))
    asyncio.run(run(lines))


@pytest.mark.usefixtures("no_errors_logged")
async def test_no_odd_sign_breaks_a_command_or_the_next_digest(monkeypatch):
    monkeypatch.setattr("core.commands.dispatch.COMMANDS_A_MINUTE", 1000)
    verbs = [command.name.removeprefix("newsdesk ") for command in COMMANDS.values()]
    await run([f"{verb} {sign}" for verb in verbs if verb != "generate title" for sign in ODD])
