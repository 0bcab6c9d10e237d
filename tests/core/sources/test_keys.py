import pytest

from core.sources.keys import is_keyed, reveals_key
from core.sources.types import Source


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


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("https://wire.test/feed?s={}", "7be1c04d9a6f42e8b35d10c7f9a2e648"),
        ("https://wire.test/feed?topic=oil&q={}", "3f2b8c1e-77aa-4d09-9c15-e0b6a41d52f3"),
        ("https://wire.test/feed?tag=oil+{}", "Zk8_vQ2x-LmP0aTr"),
        ("https://wire.test/feed?owner={}", "804417265930148"),
        ("https://{}.rss.wire.test/all", "p4t8w2n6c1v9"),
        ("https://{}.wire.test/all", "xkqvbnwrtzaplmd"),
        ("https://wire.test/password/{}/feed", "marmot"),
        ("https://wire.test/access/{}.xml", "plover"),
        ("https://wire.test/personal/{}", "wombat"),
        ("https://wire.test/feeds/{}", "oqenavikuzoyaret"),
        ("https://notreddit.com/r/{}/.rss", "c81f9e02ab"),
    ],
)
def test_what_keeps_an_address_private_is_also_kept_out_of_titles(address, key):
    assert is_keyed(Source("feed", address.format(key), "A feed"))
    assert reveals_key(f"News for {key}", address.format(key))


@pytest.mark.parametrize(
    "address",
    [
        "https://wire.test/rss/search?q=copper+prices+when:24h&hl=en-US&gl=US&ceid=US:en",
        "https://wire.test/?s=telecommunications&feed=rss2",
        "https://wire.test/rss?q=CVE-2026-31337+OR+PlayStation5+OR+RTX5090",
        "https://wire.test/api/query?search_query=cat:cond-mat.mtrl-sci&sortBy=submittedDate",
        "https://wire.test/browse?action=getcompany&CIK=0000050863&type=8-K&output=atom",
        "https://wire.test/feeds/videos.xml?playlist_id=PL9x2Kq7vB4mT0aZ8cW3eR6yU1iO5pLdFg",
        "https://thesemiconductorletter.wire.test/feed",
        "https://feeds2.web3-weekly.wire.test/feed",
        "https://wire.test/category/code/feed/",
    ],
)
def test_searches_public_ids_and_names_are_no_keys(address):
    assert not is_keyed(Source("feed", address, "A feed"))
