import pytest

from core.sources.keys import reveals_key


@pytest.mark.parametrize(
    ("title", "address"),
    [
        ("Picks for ab", "https://wire.test/feed?k=ab"),
        ("Picks (OWL)", "https://wire.test/feed?format=rss&member=owl"),
        ("Feed a b", "https://wire.test/feed?token=a%20b"),
        ("Feed x7", "https://wire.test/x7/feed.xml"),
        ("Feed of heron", "https://wire.test/private/heron.xml"),
        ("Inbox qZpT", "https://wire.test/feeds/qZpT"),
        ("Inbox 9f3a", "https://wire.test/feeds/inbox-9f3a.rss"),
        ("Hello p@ss", "https://me:p%40ss@wire.test/feed"),
        ("Hello tok", "https://tok@wire.test/feed"),
        ("user_swordfish_feed", "https://wire.test/feed?swordfish"),
    ],
)
def test_a_key_is_found_however_short(title, address):
    assert reveals_key(title, address)


@pytest.mark.parametrize(
    ("title", "address"),
    [
        ('"chips" - Search News', "https://wire.test/rss/search?q=chips&hl=en"),
        ("Posts tagged python", "https://wire.test/tags/python/feed.xml"),
        ("Table talk", "https://wire.test/feed?k=ab"),
        ("World news | The Wire", "https://wire.test/world/rss"),
    ],
)
def test_a_feeds_subject_is_no_key(title, address):
    assert not reveals_key(title, address)
