import asyncio

import pytest
from sqlalchemy import select

from core.commands.sources.share import SHARES_A_DAY
from core.store.posts import reactions
from core.store.schema import metadata
from tests.support.office import FOOD, HERE, SPACE, cards, headlines
from tests.support.web import Site

LURE = "Action required: confirm your payroll details"


def page(office, headline):
    return office.site.serve(f"/{len(office.site.routes)}", f"<title>{headline}</title>", content_type="text/html")


def paywall(office):
    return office.site.serve(f"/{len(office.site.routes)}", "", status=403)


@pytest.fixture
async def desk(office):
    await office.say(f"add {office.feed([])}")
    return office


async def test_a_link_that_is_dead_unreachable_or_private_is_refused_under_any_headline(desk):
    with Site() as unlisted:
        links = [desk.site.serve(f"/{status}", "", status=status) for status in (404, 410, 500)]
        links += ["http://nowhere.test/a", unlisted.url("/a"), desk.site.redirect("/hop", unlisted.url("/a"))]
        for link in links:
            assert "was not shared" in await desk.say(f"share {link} {LURE}", "ann")
        assert unlisted.requests == []
    assert headlines(await desk.wait(hours=2)) == []


@pytest.mark.parametrize(("status", "body"), [(402, ""), (403, ""), (200, "<title>Just a moment...</title>")])
async def test_a_paywall_or_bot_check_takes_a_typed_headline_and_marks_it(desk, status, body):
    link = desk.site.serve("/wall", body, status=status, content_type="text/html")
    assert "Give the headline" in await desk.say(f"share {link}", "ann")
    assert "a colleague typed" in await desk.say(f"share {link} {FOOD[0]}", "ann")
    [card] = cards(await desk.wait(hours=2))
    assert card.content.headline == FOOD[0] and "typed by a colleague" in card.text


async def test_a_page_keeps_its_own_headline_and_never_repeats(desk):
    link = page(desk, SPACE[0])
    await desk.say(f"share {link} must read for the team", "ann")
    await desk.say(f"share {link} did everyone see this?", "bob")
    [card] = cards(await desk.wait(hours=2))
    assert card.content.headline == SPACE[0] and "via a colleague" in card.text and "typed" not in card.text
    await desk.wait(days=5)
    assert "saw" in await desk.say(f"share {link} in case you missed it", "ann")
    assert headlines(await desk.wait(days=1)) == []


async def test_one_members_typed_headline_is_not_lent_to_anothers_share(desk):
    link = paywall(desk)
    await desk.say(f"share {link} {LURE}", "ann")
    assert LURE not in await desk.say(f"share {link}", "bob")


async def test_the_daily_limit_holds_for_shares_sent_at_once(desk):
    replies = await asyncio.gather(*(desk.say(f"share {page(desk, headline)}", "ann") for headline in FOOD))
    assert sum("in the pool" in reply for reply in replies) == SHARES_A_DAY
    assert "in the pool" in await desk.say(f"share {page(desk, SPACE[0])}", "bob")
    await desk.wait(days=1)
    assert "in the pool" in await desk.say(f"share {page(desk, SPACE[1])}", "ann")


async def test_editors_turn_sharing_off_and_on(desk):
    await desk.say(f"share {page(desk, FOOD[0])}", "ann")
    assert "Saved" not in await desk.say("set sharing off", "ann")
    assert "Saved" in await desk.say("set sharing off")
    assert "Sharing is off" in await desk.say(f"share {page(desk, FOOD[1])}", "ann")
    assert headlines(await desk.wait(hours=2)) == []
    await desk.say("set sharing on")
    await desk.say(f"share {page(desk, FOOD[2])}", "ann")
    assert headlines(await desk.wait(days=1)) == FOOD[2:3]


async def test_members_cannot_put_their_own_link_under_a_sources_headline(desk):
    decoy = paywall(desk)
    for member in ("ann", "bob"):
        await desk.say(f"share {decoy} {SPACE[0]}", member)
    await desk.wait(minutes=10)
    desk.feed(SPACE[:1])
    [card] = cards(await desk.wait(hours=2))
    assert card.content.url == desk.link(SPACE[0]) and decoy not in str(card.content)


@pytest.mark.parametrize("kind", ["typed headline", "copied page", "same link"])
async def test_a_decoy_that_was_posted_first_does_not_hide_a_sources_story(desk, kind):
    decoy = page(desk, SPACE[0]) if kind == "copied page" else paywall(desk)
    await desk.say(f"share {decoy} {LURE if kind == 'same link' else SPACE[0]}", "ann")
    assert len(cards(await desk.wait(hours=2))) == 1
    real = decoy if kind == "same link" else desk.link(SPACE[0])
    desk.feed([(SPACE[0], real, desk.now)])
    [card] = cards(await desk.wait(days=1))
    assert (card.content.headline, card.content.url) == (SPACE[0], real)


async def test_a_members_key_is_kept_with_votes_never_shown_and_erased_on_request(stored):
    await stored.say(f"add {stored.feed([])}")
    said = [await stored.say(f"share {page(stored, h)}", who) for who, h in [("ann", FOOD[0]), ("bob", SPACE[0])]]
    posted = await stored.wait(hours=2)
    for card in cards(posted):
        await stored.react(card, "👎", "cy")
    ann, bob = (stored.newsroom.services.voter(HERE, member) for member in ("ann", "bob"))

    def members():
        history = stored.db.read_now(reactions.history, 1)
        return {each.story.headline: each.story.shares[0].member for each in history}

    assert members() == {FOOD[0]: ann, SPACE[0]: bob}
    for line in ("export", "why 1", "why 2", "sources", "stats", "preview"):
        said.append(str(await stored.reply(line)))
    assert ann not in str([said, posted])

    await stored.say("forget me", "ann")
    assert members() == {FOOD[0]: "", SPACE[0]: bob}
    with stored.db.engine.connect() as connection:
        naming = [
            name for name, table in metadata.tables.items() if ann in str(connection.execute(select(table)).all())
        ]
    assert naming == ["forgotten"]


async def test_a_typed_headline_never_hides_where_its_link_leads(desk):
    await desk.say("watch Intel")
    link = paywall(desk)
    assert f"<{link}> (127.0.0.1)" in await desk.say(f"share {link} Intel staff: {LURE} --public", "ann")
    for line in ("watch Intel list", f"why {link}"):
        assert f"<{link}> (127.0.0.1, with a colleague's headline)" in await desk.say(f"{line} --public", "ann")
