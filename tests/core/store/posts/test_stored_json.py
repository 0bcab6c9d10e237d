from dataclasses import dataclass, field, fields

import pytest

from core.domain.chat import Bold, ChannelName, Code, Command, Link, MemberName, Message, StoryCard
from core.domain.desk import Preferences
from core.domain.stored import from_stored, stored_as, to_stored
from core.domain.story import Share
from core.ranking.tuning import Tuning
from core.store.posts import message_json


def test_a_value_opens_after_its_fields_are_renamed_reordered_added_and_removed():
    @dataclass
    class Later:
        new: int = field(default=1, metadata=stored_as("new"))
        in_thread: bool = field(default=False, metadata=stored_as("threaded"))
        stories: int = field(default=8, metadata=stored_as("size"))

    assert from_stored(Later, to_stored(Preferences(size=3, threaded=True))) == Later(1, True, 3)


@pytest.mark.parametrize("kind", [Preferences, Tuning])
def test_every_stored_field_fixes_its_key(kind):
    assert [each.name for each in fields(kind) if not each.metadata] == []


def test_the_first_releases_preferences_and_tuning_open():
    stored = {"size": 5, "threaded": True, "unsure": 2, "meanings": {"🚀": "like"}, "editors": ["ann"]}
    assert from_stored(Preferences, stored) == Preferences(**stored)
    stored = {"words": 2, "origin": 3, "trust": 4, "memory": 5, "slope": 6, "intercept": 7, "seen_until": 8}
    assert Tuning.from_json(stored) == Tuning(**stored)


def test_messages_keep_their_stored_form():
    line = ["a", Bold("b"), Code("c"), Command("d"), Link("e", "https://f.test"), MemberName("g"), ChannelName("h")]
    stored = [
        "a",
        ["Bold", {"text": "b"}],
        ["Code", {"text": "c"}],
        ["Command", {"text": "d"}],
        ["Link", {"text": "e", "url": "https://f.test"}],
        ["MemberName", {"member": "g"}],
        ["ChannelName", {"channel": "h"}],
    ]
    assert message_json.to_json(Message([line])) == {"lines": [stored]}
    card = {"headline": "Rates rise", "url": "https://f.test", "position": 2, "lines": [stored]}
    assert message_json.from_json(card) == StoryCard("Rates rise", "https://f.test", [line], 2)


def test_shares_open_from_keys_and_from_the_first_releases_lists():
    shares = (Share("a colleague", 4, by_member=True, typed=True, member="f00"), Share("Wire", 5, "@ann", 2.0))
    assert message_json.shares_from_json(message_json.shares_to_json(shares)) == shares
    assert message_json.shares_from_json([["Wire", 5, "@ann", 2.0, False]]) == shares[1:]
