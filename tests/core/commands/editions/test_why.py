import pytest

from core.domain.chat import NotSent
from tests.support.office import ELSEWHERE, FOOD, SPACE, cards

PAPER = "Sparse attention scales to a million tokens"


@pytest.fixture
async def desk(office):
    paper = (PAPER, "https://arxiv.org/abs/2401.01234v1", office.now)
    await office.say(f"add {office.feed([paper, *SPACE[:3]])}")
    return office


@pytest.mark.parametrize(
    "asked", ["2401.01234", "arXiv:2401.01234v3", "million token ATTENTION", "sparse attention paper"]
)
async def test_a_story_is_found_by_its_arxiv_id_or_its_words(desk, asked):
    reply = await desk.say(f"why {asked}", "ann")
    assert PAPER in reply and "Waiting" in reply


async def test_words_find_only_the_desks_own_stories(desk):
    await desk.say(f"add {desk.feed(FOOD[:1], 'food')}", place=ELSEWHERE)
    for asked in ("sourdough bread", "(*", "2401.99999"):
        assert (await desk.say(f"why {asked}")).startswith("Not seen")


async def test_a_position_lists_every_link_of_that_card(stored):
    copies = [(SPACE[0], f"https://outlet{number}.example/galaxy", stored.now) for number in range(8)]
    await stored.say(f"add {stored.feed(copies)}")
    assert "has no story 1" in await stored.say("why 1")
    [card] = cards(await stored.wait(hours=2))
    assert "2 more links: /newsdesk why 1" in card.text
    reply = await stored.reply("why #1", "ann")
    linked = {getattr(span, "url", None) for line in reply.message.lines for span in line}
    assert linked >= {link for _, link, _ in copies}
    assert "has no story 2" in await stored.say("why 2")


async def test_a_story_is_not_called_outranked_by_a_digest_that_never_went_out(desk):
    desk.chat.channel_fault = NotSent("The platform is down.", retry_after=3600)
    await desk.wait(hours=2)
    await desk.say("pause")
    assert "Waiting" in await desk.say("why sparse attention")
