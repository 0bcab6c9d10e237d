import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.links import clean_link, domain_of, link_key

words = st.text("abcxyzABC019-", min_size=1, max_size=6)
pages = st.tuples(st.sampled_from(["a.test", "b.test", "m.a.test"]), st.lists(words, max_size=3), words)


def link(page, start="https://", end=""):
    host, path, number = page
    return f"{start}{host}/{'/'.join(path)}?id={number}{end}"


@pytest.mark.parametrize(
    ("url", "clean"),
    [
        (" HTTPS://Example.TEST:443/Path?utm_source=x&id=3&fbclid=y ", "https://example.test/Path?id=3"),
        ("https://user:secret@example.test/a", "https://example.test/a"),
        ("https://example.test/a?mod=rss_markets&smid=tw#xtor=RSS-3", "https://example.test/a"),
        ("https://example.test/a?source=rss-b4e1------2&ref=hackernews", "https://example.test/a"),
        ("https://example.test/f.php?mod=viewthread&gallery=2", "https://example.test/f.php?mod=viewthread&gallery=2"),
        ("https://example.test/a b|<c>", "https://example.test/a%20b%7C%3Cc%3E"),
        ("https://web.archive.org/web/2020/https://a.test/", "https://web.archive.org/web/2020/https://a.test/"),
        ("https://example.test/a?ref=develop&source=french", "https://example.test/a?ref=develop&source=french"),
        ("https://example.test/a?source=feedback&ref=v1.2.x", "https://example.test/a?source=feedback&ref=v1.2.x"),
        ("https://example.test/a?ref=someones.blog.com", "https://example.test/a"),
        ("https://example.test/a.do;jsessionid=9F2.node1?id=3", "https://example.test/a.do?id=3"),
        (f"https://example.test/t?t=5&sid={'0f' * 16}&PHPSESSID=k2", "https://example.test/t?t=5"),
        ("https://example.test/t;v=2?sid=512", "https://example.test/t;v=2?sid=512"),
        ("https://www.google.co.uk/url?sa=t&url=https://a.test/x%3Fid%3D1%26utm_source%3Dg", "https://a.test/x?id=1"),
        ("https://www.google.com/url?q=https://a.test/x&usg=A", "https://a.test/x"),
        ("https://www.google.com/url?q=javascript:go()", "https://www.google.com/url?q=javascript:go()"),
        ("https://google.a.test/url?url=https://b.test/", "https://google.a.test/url?url=https://b.test/"),
        ("https://Bücher.test/straße", "https://xn--bcher-kva.test/straße"),
        ("https://faß.test/", "https://xn--fa-hia.test/"),
        ("../post#part", "https://example.test/post#part"),
        ("//other.test/post", "https://other.test/post"),
        *[(bad, None) for bad in ("", "javascript:alert(1)", "file:///notes", "http://[", "http://a b/", "//a:port/")],
        ("https://example.test/" + "a" * 3000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_clean_link(url, clean):
    assert clean_link(url, "https://example.test/blog/") == clean


@pytest.mark.parametrize(
    "links",
    [
        ["http://a.test/x", "https://www.a.test/x/", "a.test/x", "https://a.test/x?utm_medium=y#comments"],
        ["https://a.test/x", "https://a.test/x#atom-everything", "https://a.test/x#comment-12345"],
        ["https://a.test/café~", "https://a.test/caf%c3%a9%7E"],
        ["https://a.test/?a=1&b=2", "https://a.test?b=2&a=1"],
        ["https://arxiv.org/abs/1706.03762", "http://arxiv.org/pdf/1706.03762v5.pdf", "arxiv.org/html/1706.03762v2"],
        ["https://arxiv.org/abs/hep-th/9901001v1", "https://export.arxiv.org/pdf/hep-th/9901001"],
        ["https://youtu.be/aB3?si=x", "https://www.youtube.com/watch?v=aB3&feature=share"],
    ],
)
def test_links_to_one_page_share_a_key(links):
    assert len({link_key(url) for url in links}) == 1


@pytest.mark.parametrize(
    "template",
    [
        *(f"https://a.test/view?{name}=1{{}}" for name in ("id", "cid", "uid", "ref", "game", "article_uid", "s")),
        *(f"https://a.test/view?{name}=x{{}}" for name in ("keyword", "reference", "session", "campaign_id", "ad_id")),
        "http://scripting.com/2017/06/26.html#a08060{}",
        "https://a.test/#/post/{}",
        "https://a.test:800{}/",
        "https://arxiv.org/abs/1706.0376{}",
    ],
)
def test_distinct_pages_have_distinct_keys(template):
    assert link_key(template.format(1)) != link_key(template.format(2))


@given(pages, st.sampled_from(["http://", "http://www.", "https://me:pw@"]), st.sampled_from(["&utm_term=z", "#top"]))
def test_decoration_never_changes_a_key(page, start, end):
    assert link_key(link(page, start, end)) == link_key(link(page))


@given(pages, pages)
def test_keys_are_equal_only_for_equal_pages(one, other):
    assert (link_key(link(one)) == link_key(link(other))) == (one == other)


@given(st.sampled_from(["", "http://", "https://a.test/"]), st.text("ab/:?#&=%@[] .<|é1\\\n", max_size=20))
def test_cleaning_is_stable_and_keeps_the_key(start, rest):
    clean = clean_link(start + rest)
    if clean is not None:
        assert clean_link(clean) == clean
        assert link_key(clean) == link_key(start + rest)
        assert not set(clean) & set(' <>|"\n')


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        ("https://me:p@ss@WWW.Example.test.:8080/a@b", "example.test"),
        ("example.test/a", "example.test"),
        ("https://www.bücher.test/a", "xn--bcher-kva.test"),
        ("https://blog.example.test?www.x", "blog.example.test"),
        *[(none, "") for none in ("", "/path", "not a link", "mailto:me@example.test", "ftp://example.test")],
    ],
)
def test_domain_of(url, domain):
    assert domain_of(url) == domain


def test_links_and_the_source_model_import_lightly():
    code = "import sys, core.ranking.sharer_weights, core.sources.types; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[3], text=True).split()
    assert not {"aiohttp", "lxml", "networkx", "numpy"} & set(modules)
