import logging
import re
from dataclasses import replace

import pytest

from core.commands.catalogue import COMMANDS
from core.commands.dispatch import COMMANDS_A_MINUTE, PUBLIC_REPLIES_A_MINUTE
from core.domain.chat import Place, Refused
from tests.support.office import SPACE

CHANGES = ["add hn", "remove 1", "schedule 9:00", "pause", "resume", "now", "like x", "unlike x", "mute x"]
CHANGES += ["unmute x", "watch x", "unwatch x", "set size 3", "export"]


async def test_help_lists_every_command(office):
    text = await office.say("")
    assert all(command.verb in text for command in COMMANDS.values())


async def test_only_editors_change_a_desk_but_anyone_may_look(office):
    assert "Only an admin can start a desk" in await office.say("add hn", "ann")
    await office.say(f"add {office.feed(SPACE[:1])}", "operator")
    for line in CHANGES:
        assert "Only this desk's editors" in await office.say(line, "ann"), line
    assert "editors can show that to the channel" in await office.say("preview --public", "ann")
    for line in ("sources", "schedule", "preview", "like", "mute", "set", "stats", "watch", "watch x list"):
        assert "Only" not in await office.say(line, "ann"), line


async def test_an_admin_names_editors_who_cannot_name_others(office):
    await office.say(f"add {office.feed([])}")
    assert "Editors: admins, @ann" in await office.say("set editors add <@ann>")
    assert "paused" in await office.say("pause", "ann")
    assert "Only an admin" in await office.say("set editors add <@bob>", "ann")
    await office.say("set editors remove <@ann>")
    assert "Only this desk's editors" in await office.say("resume", "ann")


async def test_replies_are_private_unless_asked_and_refusals_always(office):
    lines = ["help", "help --public", "help —public", "sources --public"]
    assert [(await office.reply(line)).public for line in lines] == [False, True, True, False]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("score", "Write /score <headline or link>"),
        ("score A ||", "put || between"),
        ("score " + "x" * 5000, "2,000 at most"),
        ("score file:///etc/passwd", "not to a web page"),
        ("shedule", "Did you mean /newsdesk schedule"),
        ("frobnicate", "/newsdesk help"),
        ("list", "Did you mean /newsdesk sources"),
        ("delete 1", "Did you mean /newsdesk remove"),
        ("alerts on", "Did you mean /newsdesk set alerts <on, watched or off>"),
        ("layout compact", "Did you mean /newsdesk set layout"),
        ("set compact on", "Write /newsdesk set layout <compact or full>."),
        ("set timezone London", "See /newsdesk help schedule."),
        ("set colour blue", "See /newsdesk help set."),
        ("generate poem", "/generate title"),
        ("resume forever", "Write /newsdesk resume."),
        ("preview", "no desk yet"),
        ("add what is this", "names no source"),
        ("forget ann", "Write /newsdesk forget me"),
    ],
    ids=lambda value: value[:24],
)
async def test_bad_input_gets_its_cause_and_fix(office, line, cause):
    assert cause in await office.say(line)


async def test_a_failed_first_add_leaves_no_desk(office):
    page = office.site.serve("/page", "<html><title>Hello</title></html>", content_type="text/html")
    assert "no feed" in await office.say(f"add {page}")
    assert "not in a direct message" in await office.say("add hn", place=Place("fake", "", "dm"))
    assert "nothing was added" in await office.say("add finance")  # No name resolves in these tests.
    office.chat.channel_fault = Refused("Invite me to this channel.")
    assert await office.say(f"add {office.feed(SPACE)}") == "Invite me to this channel."
    assert office.row_counts()["desks"] == 0


async def test_a_member_who_floods_is_refused_for_a_minute(office):
    for _ in range(COMMANDS_A_MINUTE):
        await office.say("help", "ann")
    assert "a minute" in await office.say("help", "ann")
    assert "For everyone" in await office.say("help", "bob")
    await office.wait(minutes=1)
    assert "For everyone" in await office.say("help", "ann")


async def test_an_unexpected_fault_is_logged_without_the_members_text(office, monkeypatch, caplog):
    async def broken(call, text):
        raise ValueError(text)

    score = COMMANDS["score"]
    monkeypatch.setattr(score, "forms", [replace(score.forms[0], body=broken)])
    text = "confidential"
    with caplog.at_level(logging.ERROR):
        assert "fault in Newsdesk" in await office.say(f"score {text}")
    assert "ValueError" in caplog.text and text not in caplog.text


async def test_a_member_can_neither_post_a_digest_nor_flood_with_public_replies(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    assert not (await office.reply("preview --public", "ann")).public
    assert (await office.reply("preview --public")).public
    public = [(await office.reply("--public help", "bob")).public for _ in range(PUBLIC_REPLIES_A_MINUTE + 1)]
    assert public == [True] * PUBLIC_REPLIES_A_MINUTE + [False]


async def test_help_fits_one_screen_and_explains_each_verb(office):
    assert len((await office.say("help")).splitlines()) <= 12
    text = await office.say("help /newsdesk watch", "ann")
    assert "/newsdesk watch <company> list" in text and "(editors). For example: watch Intel INTC" in text
    assert "/newsdesk add" not in text and "is no command" in await office.say("help frobnicate")
    assert (await office.say("help compact")).startswith("/newsdesk set layout")
    assert await office.say("help me") == await office.say("help")
    assert (await office.say("help alerts")).startswith("/newsdesk set alerts <on, watched or off>")


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_each_example_has_its_form_and_each_description_fits_discord(command):
    for form in command.forms:
        assert form.example or not re.search(r"[<[]", form.usage)
        assert not form.example or any(each.arguments(form.example) is not None for each in command.forms)
    assert all(len(text) <= 100 for text in [command.summary, *(option.description for option in command.options)])


@pytest.mark.parametrize("typed", ["size 5", "size=5", "size: 5", "Size = 5", "size to 5"])
async def test_a_setting_is_read_however_it_is_joined_to_its_value(office, typed):
    await office.say(f"add {office.feed([])}")
    assert await office.say(f"set {typed}") == "Saved. Stories in a digest: 5."
