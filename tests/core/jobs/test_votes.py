import random
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.domain.chat import OutcomeUnknown, Reaction
from core.store.posts import reactions
from core.store.schema import reactions as reactions_table
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, cards, headlines


@pytest.fixture
async def card(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    return cards(await stored.wait(hours=2))[0]


async def test_reactions_change_the_next_digest_of_their_own_desk_only(office):
    address = office.feed(SPACE[:3] + FOOD[:3])
    for place in (HERE, ELSEWHERE):
        await office.say(f"add {address}", place=place)
    for sent in cards(await office.wait(hours=2)):
        likes_it = (sent.content.headline in FOOD) == (sent.place == HERE)
        await office.react(sent, "👍" if likes_it else "👎")
    office.feed(SPACE[3:] + FOOD[3:])
    await office.restart()
    posted = await office.wait(days=1)
    assert set(headlines([sent for sent in posted if sent.place == HERE])[:3]) < set(FOOD)
    assert set(headlines([sent for sent in posted if sent.place == ELSEWHERE])[:3]) < set(SPACE)


async def test_a_member_counts_once_and_removing_undoes(stored, card):
    for emoji in ("👍🏽", "👍", "❤️", "🦆"):
        await stored.react(card, emoji)
    await stored.react(card, "👎🏿", "bob")
    assert await stored.votes() == [(SPACE[0], -1), (SPACE[0], 1)]
    for emoji in ("👍", "❤️"):
        await stored.react(card, emoji, added=False)
    await stored.react(card, "👍", "bob")  # Both thumbs cancel.
    assert await stored.votes() == [(SPACE[0], 1)]
    await stored.newsroom.clear_reactions(HERE, card.id, None, stored.now)
    assert await stored.votes() == []


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.booleans(), st.integers(0, 4)), max_size=8), st.integers())
def test_duplicate_and_reordered_events_end_in_the_same_state(stored, card, events, seed):
    def replay(connection, order):
        [posted] = reactions.find_posted(connection, HERE, card.id)
        for voter, added, second in order:
            reactions.record(connection, posted, voter, "👍", added, stored.now + timedelta(seconds=second))
        present = {row.voter for row in connection.execute(reactions_table.select()) if row.present}
        connection.execute(reactions_table.delete())
        return present

    last = {voter: added for voter, added, _ in sorted(events, key=lambda event: (event[2], not event[1]))}
    jumbled = random.Random(seed).sample(events * 2, 2 * len(events))
    assert stored.db.write_now(replay, jumbled) == {voter for voter, added in last.items() if added}


async def test_a_message_with_the_same_id_in_another_channel_is_no_vote(stored, card):
    await stored.newsroom.react(Reaction(ELSEWHERE, card.id, "ann", "👍", True, stored.now))
    assert await stored.votes() == []


async def test_changes_made_while_the_bot_was_down_are_read_back(stored, card):
    await stored.react(card, "👍", "ann")
    await stored.react(card, "👍", "ann", added=False, live=False)
    await stored.react(card, "👎", "bob", live=False)
    await stored.restart()
    assert await stored.votes() == [(SPACE[0], -1)]


async def test_a_truncated_list_or_a_deleted_message_removes_no_vote(stored, card):
    await stored.react(card)
    await stored.react(card, added=False, live=False)
    stored.chat.truncated = {"👍"}
    await stored.restart()
    stored.chat.truncated, stored.chat.deleted = frozenset(), {card.id}
    await stored.restart()
    assert await stored.votes() == [(SPACE[0], 1)]


async def test_forget_me_outlasts_read_back_and_late_events_but_new_votes_count(stored, card):
    await stored.react(card, member="ann")
    await stored.react(card, "👎", "bob")
    reacted_at = stored.now
    assert "reactions to 1 story" in await stored.say("forget me", "ann")
    await stored.restart()
    await stored.newsroom.react(Reaction(HERE, card.id, "ann", "👍", True, reacted_at))
    assert await stored.votes() == [(SPACE[0], -1)]
    await stored.react(card, "🔥", "ann")
    await stored.restart()
    assert await stored.votes() == [(SPACE[0], -1), (SPACE[0], 1)]


async def test_a_changed_meaning_applies_to_earlier_reactions(stored, card):
    await stored.react(card, ":shipit:")
    await stored.say("set emoji :shipit: like")
    assert await stored.votes() == [(SPACE[0], 1)]


async def test_votes_outlive_pruning_and_their_source(stored, card):
    await stored.react(card)
    stored.feed(FOOD)
    await stored.wait(days=1)
    await stored.say("remove wire")
    for _ in range(4):  # One leap of 400 days would be taken for a wrong clock, which erases nothing.
        await stored.wait(days=100)
    await stored.newsroom.tidy()
    assert await stored.votes() == [(SPACE[0], 1)]
    assert stored.row_counts()["stories"] == 1


async def test_neither_a_members_id_nor_their_questions_are_stored(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    await office.react(cards(await office.wait(hours=2))[0], member="U0MEMBER")
    await office.say("score Confidential merger talks", "U0MEMBER")
    files = b"".join(path.read_bytes() for path in office.settings.home.glob("*.db*"))
    assert SPACE[0].encode() in files and b"U0MEMBER" not in files and b"Confidential" not in files


@pytest.fixture(params=[False, True], ids=["channel", "thread"])
async def unconfirmed(stored, request):
    """A story that arrived, though its receipt did not."""
    await stored.say(f"add {stored.feed(SPACE[:2])}")
    await stored.say(f"set thread {'on' if request.param else 'off'}")
    stored.chat.faults = [None, None, (OutcomeUnknown("No reply."), True)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.jobs.courier.WORTH_WAITING", timedelta(0))
        return cards(await stored.wait(hours=2) + await stored.wait(minutes=1))[1]


async def test_an_unconfirmed_post_is_adopted_at_its_first_reaction_with_those_made_meanwhile(stored, unconfirmed):
    await stored.react(unconfirmed, "👎", "bob", live=False)
    await stored.react(unconfirmed, live=False)
    place = replace(HERE, channel=unconfirmed.thread or HERE.channel)
    await stored.newsroom.react(Reaction(place, unconfirmed.id, "ann", "👍", True, stored.now, on_own_post=True))
    headline = unconfirmed.content.headline
    assert await stored.votes() == [(headline, -1), (headline, 1)]

    await stored.wait()
    assert stored.chat.seeded[unconfirmed.id] == ["👍", "👎"]
    assert "may not have arrived" not in (await stored.wait(days=1))[0].text


async def test_where_the_platform_can_be_searched_a_post_is_adopted_at_read_back(stored, unconfirmed):
    stored.chat.searchable = True
    await stored.react(unconfirmed, live=False)
    await stored.restart()
    assert await stored.votes() == [(unconfirmed.content.headline, 1)]


async def test_only_our_own_messages_are_read_and_only_the_right_one_is_adopted(stored, unconfirmed):
    header = stored.chat.sent[0]
    await stored.newsroom.react(Reaction(HERE, "a member's", "ann", "👍", True, stored.now))
    await stored.newsroom.react(Reaction(ELSEWHERE, unconfirmed.id, "ann", "👍", True, stored.now, on_own_post=True))
    await stored.newsroom.react(Reaction(HERE, header.id, "ann", "👍", True, stored.now, on_own_post=True))
    assert stored.chat.identified == [header.id]
    assert await stored.votes() == []
