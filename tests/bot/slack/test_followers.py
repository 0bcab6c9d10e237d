import pytest

from core.domain.chat import NotSent, Place
from tests.support.slack_workspace import CHANNEL, MEMBER, TEAM

PLACE = Place("slack", TEAM, CHANNEL)


@pytest.mark.parametrize(
    ("user", "private", "joined", "sees"),
    [
        ({}, False, False, True),
        ({}, True, False, False),
        ({}, True, True, True),
        ({"deleted": True}, False, True, False),
        ({"is_restricted": True}, False, False, False),
        ({"is_restricted": True}, False, True, True),
        ({"team_id": "T0OTHER"}, False, False, False),
    ],
)
async def test_who_can_see_a_channel(slack, chat, user, private, joined, sees):
    slack.users[MEMBER] |= user
    slack.channels[CHANNEL].is_private = private
    slack.members[CHANNEL] = [f"U{number}" for number in range(1500)] + [MEMBER] * joined
    assert await chat.can_see(PLACE, MEMBER) is sees


async def test_a_failure_to_ask_is_not_taken_for_a_member_who_left(slack, chat):
    assert not await chat.can_see(PLACE, "U0GONE")
    slack.fail("users.info", status=429)
    with pytest.raises(NotSent):
        await chat.can_see(PLACE, MEMBER)
