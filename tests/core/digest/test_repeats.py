from dataclasses import replace
from datetime import timedelta

import pytest

from core.digest.cards import story_card
from core.digest.repeats import not_yet_shown
from core.domain.chat import say
from core.domain.digest import Edition, EditionKind, Post
from core.domain.story import NO_VECTOR
from core.store.desk import desks
from core.store.news import stories
from core.store.posts import digests, shown
from core.store.schema import stories as story_table
from tests.support.office import FOOD, SPACE
from tests.support.stories import from_member, story

LINK = "https://sky.example/galaxy"


@pytest.mark.parametrize(
    ("link", "typed", "hides"),
    [("https://decoy.example/1", False, False), (LINK, True, False), (LINK, False, True)],
    ids=["its headline on another page", "its link under typed words", "the very page"],
)
def test_only_the_page_itself_from_a_member_hides_a_sources_later_story(link, typed, hides):
    later = story(SPACE[0], LINK)
    shared = from_member(SPACE[0], link, typed, vector=later.vector)
    assert [event.id for event in not_yet_shown([later], [shared])] == ([] if hides else [later.id])
    assert not_yet_shown([shared], [shared]) == []


def test_a_decoy_under_a_shown_event_hides_nothing():
    later = story(SPACE[0], LINK)
    earlier = story(FOOD[0], merged=(from_member(FOOD[0], LINK, typed=True),))
    assert [event.id for event in not_yet_shown([later], [earlier])] == [later.id]


async def test_a_card_is_recalled_as_one_event_with_who_shared_it_even_after_pruning(stored):
    await stored.say(f"add {stored.feed(SPACE[:3])}")
    reader = stored.newsroom.services.models.reader_identity()
    first, second, third = stored.db.read_now(stories.seen_since, 1, stored.now, 9, reader)
    decoy = replace(from_member(third.headline, third.url, typed=True), id=third.id)
    first = replace(first, merged=(second, decoy))
    edition = Edition(
        EditionKind.EXTRA,
        None,
        stored.now.date(),
        stored.now,
        [Post(say("Top")), Post(story_card(first, 1, ""), first)],
        3,
    )
    stored.db.write_now(digests.record, stored.db.read_now(desks.get, 1), edition, None)
    stored.db.write_now(lambda connection: connection.execute(story_table.delete().filter_by(id=third.id)))

    [recalled] = stored.db.read_now(shown.recall, 1, stored.now - timedelta(days=1), [], reader)
    lead, other, pruned = recalled.event.tellings
    assert [each.headline for each in (lead, other, pruned)] == SPACE[:3] and recalled.card.position == 1
    assert (other.domain, other.shares, other.vector.tolist()) == (second.domain, second.shares, second.vector.tolist())
    assert pruned.vector is NO_VECTOR and pruned.typed and not lead.from_members
