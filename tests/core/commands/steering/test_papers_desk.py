import json

import pytest

from tests.support.office import headlines

# Each has a title, an abstract and an author. The first three are about protein folding, which no title says.
PAPERS = [
    ("Less is more", "We predict the three-dimensional structure of enzymes from their amino acids.", "Ada King"),
    ("A second look", "Chaperones keep misfolded polypeptide chains from aggregating in the cell.", "Bo Lind"),
    ("Beyond the usual", "Molecular dynamics shows how an alpha helix reaches its native state.", "Cy Moss"),
    ("Size matters", "We bound the regret of bidders in repeated second-price auctions.", "Zoë Q. Marsh"),
    ("Back to basics", "A survey of dwarf galaxies constrains the mass of dark matter halos.", "Di Park"),
    ("All you need", "Our compiler removes bounds checks from loops by abstract interpretation.", "Ed Roth"),
    ("On closer inspection", "Minimum wages raised earnings in border counties and cost few jobs.", "Flo Shaw"),
    ("An open question", "Every planar graph without short cycles has a colouring in three colours.", "Gus Tan"),
    ("The long way round", "Glaciers in Patagonia retreated faster in the last two decades.", "Hal Udo"),
    ("Not so fast", "Bilingual toddlers learn verbs in the same order as their peers.", "Ida Voss"),
]


@pytest.fixture
async def desk(office):
    items = [
        {"id": title, "title": title, "url": office.link(title), "summary": abstract, "authors": [{"name": author}]}
        for title, abstract, author in reversed(PAPERS)
    ]
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Papers", "items": items}
    await office.say(f"add {office.site.serve('/papers', json.dumps(feed), content_type='application/feed+json')}")
    return office


async def test_papers_with_vague_titles_reach_the_digest_by_their_abstracts(desk):
    await desk.say("set size 4")
    assert "now rank higher" in await desk.say("like protein folding")
    assert set(headlines(await desk.wait(hours=2))[:3]) == {title for title, *_ in PAPERS[:3]}


async def test_an_author_can_be_liked(desk):
    assert "now rank higher" in await desk.say("like zoe marsh")
    assert "by Zoë Q. Marsh, whom you like" in await desk.say("preview")
    assert headlines(await desk.wait(hours=2))[0] == "Size matters"


async def test_an_author_can_be_muted_by_the_whole_name_only(desk):
    await desk.say("set size 20")
    assert "hidden 0 stories" in await desk.say("mute marsh")
    assert "hidden 1 story" in await desk.say("mute Zoe Marsh")
    assert {title for title, *_ in PAPERS} - set(headlines(await desk.wait(hours=2))) == {"Size matters"}


async def test_an_interest_that_matches_nothing_says_so(desk):
    reply = await desk.say("like Joan Whitfield, cricket")
    assert "None of this desk's recent stories matches “Joan Whitfield” or “cricket”" in reply
    assert "rank higher" not in reply
    await desk.say("like astronomy of galaxies")
    assert (await desk.say("like")).count("(matches no recent story)") == 2


async def test_a_dislike_sinks_a_topic_without_hiding_it_until_it_is_undone(desk):
    await desk.say("set size 20")
    await desk.say("like protein folding")
    assert "Added 1 dislike" in await desk.say("dislike Protein folding")
    assert (await desk.say("dislike")).splitlines()[1:] == ["less of “Protein folding”"]
    assert set(headlines(await desk.wait(hours=2))[-3:]) == {title for title, *_ in PAPERS[:3]}
    assert "no longer wants less of “Protein folding”" in await desk.say("unlike protein")
    assert "no typed interests" in await desk.say("like")
