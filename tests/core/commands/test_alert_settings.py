import pytest


@pytest.fixture
async def desk(office):
    await office.say(f"add {office.feed([])}")
    return office


async def test_alerts_are_off_until_an_editor_asks_and_watch_offers_them(desk):
    assert "Alerts: off." in await desk.say("set")
    assert "/newsdesk set alerts watched" in await desk.say("watch Intel")
    assert "Saved" not in await desk.say("set alerts on", "ann")
    assert "on, watched or off" in await desk.say("set alerts sometimes")
    assert await desk.say("set alerts Watched") == (
        "Saved. Alerts: big news on watched companies; 3 a day at most, and none from 22:00 to 07:00."
    )
    assert "set alerts" not in await desk.say("watch Boeing")


async def test_quiet_hours_are_read_as_people_type_them(desk):
    understood = {
        "quiet 23:30-6:00": "23:30 to 06:00",
        "quiet hours 10pm to 7am": "22:00 to 07:00",
        "quiet from midnight until 8": "00:00 to 08:00",
        "quiet 22–7": "22:00 to 07:00",
        "quiet between noon and 1 pm": "12:00 to 13:00",
        "quiet hours off": "none",
    }
    for typed, hours in understood.items():
        assert (await desk.say(f"set {typed}")).endswith(f"time zone: {hours}.")
    for typed in ("", "22:00", "10 to 7", "9-5", "7am to 7am", "25:00 to 7:00", "monday to friday", "22-7 Paris"):
        assert "Saved" not in await desk.say(f"set quiet {typed}")
    assert "time zone: none." in await desk.say("set")


async def test_a_size_that_the_compact_layout_cannot_hold_is_said_to_be_cut(office):
    await office.say(f"add {office.feed([])}")
    assert await office.say("set size 15") == "Saved. Stories in a digest: 15."
    await office.say("set layout compact")
    assert "15, but 10 while the layout is compact" in await office.say("set size 15")
