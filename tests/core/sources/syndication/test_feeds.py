import json
import re
import time
import timeit
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.sources.adding.opml import parse_opml
from core.sources.fetch import read_feed
from core.sources.syndication.documents import MAX_ITEMS
from core.sources.syndication.feeds import parse_feed
from core.sources.types import FetchError
from tests.support.web import rss

ADDRESS = "https://wire.test/news/feed.xml?key=k3y"
GOOD = "<item><title>Q&amp;A {0}</title><link>https://a.test/?a=1&amp;b={0}</link></item>"


def channel(items, head="<title>Wire</title>"):
    return f'<rss version="2.0"><channel>{head}{items}</channel></rss>'


def atom(entries, attributes=""):
    return f'<feed xmlns="http://www.w3.org/2005/Atom" {attributes}><title>Wire</title>{entries}</feed>'


def entries(text):
    return parse_feed(text, ADDRESS, "wire.test").entries


def item(fields):
    [entry] = entries(channel(f"<item><link>https://a.test/a-post</link>{fields}</item>"))
    return entry


@pytest.mark.parametrize(
    "text",
    [
        channel(
            "<item><title>Rates</title><link>https://a.test/r</link><description>&lt;p>Up.&lt;/p></description>"
            "<pubDate>Tue, 02 Jan 2024 05:00:00 EST</pubDate></item>"
        ),
        atom(
            '<entry><title>Rates</title><link href="https://a.test/r"/><summary>Up.</summary>'
            "<updated>2024-01-02T11:00:00+01:00</updated></entry>"
        ),
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>Wire</title></channel><item><title>Rates</title>'
        "<link>https://a.test/r</link><description>Up.</description><dc:date>2024-01-02T10:00:00Z</dc:date></item>"
        "</rdf:RDF>",
        '{"version": "https://jsonfeed.org/version/1.1", "title": "Wire", "items": [{"id": 1, "title": "Rates", '
        '"url": "https://a.test/r", "content_text": "Up.", "date_published": "2024-01-02T10:00:00Z"}]}',
    ],
    ids=["rss", "atom", "rdf", "json"],
)
def test_each_format(text):
    feed = parse_feed(text, ADDRESS, "wire.test")
    [entry] = feed.entries
    assert (feed.title, entry.headline, entry.url, entry.summary) == ("Wire", "Rates", "https://a.test/r", "Up.")
    assert entry.published_at == datetime(2024, 1, 2, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("title", "headline"),
    [
        ("AT&amp;amp;T&amp;#8217;s\n  plan", "AT&T’s plan"),
        ("AT&T caf&eacute;&nbsp;R&D&notes", "AT&T café R&D&notes"),
        ("<![CDATA[A <em>very <b>big</b></em> deal &amp; more]]>", "A very big deal & more"),
        ("A <em>big</em> deal", "A big deal"),
        ('<a href="/x" hreflang="en">Linked</a>', "Linked"),
        ('An <span class="x">unclosed tag', "An unclosed tag"),
        ("Vec&lt;T&gt; and the &lt;b&gt; tag, &lt;!channel&gt;", "Vec<T> and the <b> tag, <!channel>"),
        ("Vec<T> when 1 < 2", "Vec<T> when 1 < 2"),
        ("Bell\x07 and \u202ereversal", "Bell and reversal"),
        ("word " * 500, "word " * 59 + "word…"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_headlines_are_plain_text(title, headline):
    assert item(f"<title>{title}</title>").headline == headline


def test_an_item_without_a_title_is_named_by_its_text_or_link():
    text = "&lt;p>The council met Mr. Lee on the bridge today. It went well.&lt;/p>"
    assert item(f"<description>{text}</description>").headline == "The council met Mr. Lee on the bridge today."
    assert item("").headline == "a.test/a-post"


@pytest.mark.parametrize("date", ["", "soon", "Thu, 01 Jan 1970 00:00:00 GMT", "0001-01-01T00:00:00+09:00", "9" * 30])
def test_a_senseless_date_is_no_date(date):
    assert item(f"<title>T</title><pubDate>{date}</pubDate>").published_at is None


def test_a_summary_is_the_visible_text():
    body = "<style>p {}</style><p>One&#1;</p><p>t<b>wo</b><br>three</p><script>go()</script>"
    assert item(f"<description><![CDATA[{body}]]></description>").summary == "One two three"


def test_a_guid_is_not_taken_for_a_date():
    assert item("<title>T</title><guid>20190305</guid>").published_at is None


@pytest.mark.parametrize(
    ("text", "url"),
    [
        (rss([("T", "post")]), "https://wire.test/post"),
        (rss([("T", "#a1")]), "https://wire.test/#a1"),
        (channel("<item><link>/post</link></item>", "<link>https://site.test/</link>"), "https://site.test/post"),
        (atom('<entry><link href="post"/></entry>', 'xml:base="https://base.test/b/"'), "https://base.test/b/post"),
        (channel("<item><title>T</title><guid>https://a.test/1</guid></item>"), "https://a.test/1"),
        (channel('<item><title>T</title><enclosure url="https://a.test/1.mp3"/></item>'), "https://a.test/1.mp3"),
        (
            atom('<entry><link rel="replies" href="https://a.test/c"/><link href="https://a.test/1"/></entry>'),
            "https://a.test/1",
        ),
    ],
    ids=range(7),
)
def test_links(text, url):
    assert [entry.url for entry in entries(text)] == [url]


@pytest.mark.parametrize(
    "bad",
    [
        "<item><title>Open<link>https://a.test/bad</link></item>",
        "<item><title>T</title><description><p>one<br>two</description></item>",
        "<item><description><![CDATA[never closed</description></item>",
        "<item><title>No end</title>",
        "<item><title>T</title><link>javascript:alert(1)</link></item>",
        "<item><title>&#0;&#xD800;</title><x:y z=1></channel></item>",
        "<item><!-- never closed</item>",
    ],
)
def test_one_bad_item_never_costs_the_rest(bad):
    feed = parse_feed(channel(GOOD.format(1) + bad + GOOD.format(2)), ADDRESS, "wire.test")
    found = {(entry.headline, entry.url) for entry in feed.entries}
    assert {("Q&A 1", "https://a.test/?a=1&b=1"), ("Q&A 2", "https://a.test/?a=1&b=2")} <= found
    assert feed.title == "Wire"


@given(st.lists(st.sampled_from(["<", ">", "&", "]]>", "<![CDATA[", "</title>", "<a:b>", "<?", '"', "x", "\0", "<p>"])))
def test_no_damage_inside_an_item_reaches_its_neighbours(damage):
    found = entries(channel(f"{GOOD.format(1)}<item><title>{''.join(damage)}</title></item>{GOOD.format(2)}"))
    assert [entry.headline for entry in found if entry.url] == ["Q&A 1", "Q&A 2"]


def test_one_bad_json_item_never_costs_the_rest():
    items = [None, {"title": 5, "url": []}, {"title": "Half \ud83d\0", "url": "https://a.test/", "author": "me"}]
    text = json.dumps({"version": "https://jsonfeed.org/version/1", "authors": "me", "items": items})
    assert [entry.headline for entry in entries(text)] == ["Half"]


def test_a_download_cut_short_yields_no_half_link():
    assert [entry.headline for entry in entries(channel(GOOD.format(1) + GOOD.format(2))[:-40])] == ["Q&A 1"]


@pytest.mark.parametrize(
    "fields",
    [
        "<title>T</title><description><p>one<br>two</description><link>https://a.test/1</link>",
        "<title>T<link>https://a.test/1</link>",
        "<title>T&#0;&#xD800;</title><x:title>Other</x:title><link>https://a.test/1</link>",
    ],
)
def test_a_damaged_item_keeps_its_title_and_link(fields):
    assert [(entry.headline, entry.url) for entry in entries(channel(f"<item>{fields}</item>"))] == [
        ("T", "https://a.test/1")
    ]


@pytest.mark.parametrize("tag", ["<b>", "&lt;i>", "<b><i></b>"])
def test_hundreds_of_unclosed_tags_in_a_title_lose_neither_its_words_nor_its_link(tag):
    entry = item(f"<title>Word {tag * 500}</title>")
    assert (entry.headline[:4], entry.url) == ("Word", "https://a.test/a-post")


@pytest.mark.parametrize("tag", ["<b>", "&lt;i>", "<b><i></b>", "<![CDATA["])
def test_the_cost_of_unclosed_tags_follows_their_number(tag):
    def seconds(titles, tags):
        feed = channel("".join(f"<item><title>T {tag * tags}</title><link>/{n}</link></item>" for n in range(titles)))
        return min(timeit.repeat(lambda: entries(feed), timer=time.thread_time, number=1, repeat=3))

    # Ten times the size would cost a hundred times as much if the work were quadratic.
    assert max(seconds(200, 30), seconds(20, 300)) < 30 * seconds(20, 30)


def test_a_very_long_feed_is_cut_at_the_limit():
    assert len(entries(rss([("T", f"https://a.test/{number}") for number in range(MAX_ITEMS + 5)]))) == MAX_ITEMS


def test_entities_expand_only_within_a_limit_and_never_to_a_file(tmp_path):
    def declaring(declarations):
        return f"<!DOCTYPE rss [{declarations}]>" + channel("<item><title>&e9;</title><link>/a</link></item>")

    assert entries(declaring('<!ENTITY e9 "Acme">'))[0].headline == "Acme"
    (tmp_path / "notes").write_text("private")
    assert "private" not in entries(declaring(f'<!ENTITY e9 SYSTEM "{(tmp_path / "notes").as_uri()}">'))[0].headline
    nested = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    with pytest.raises(FetchError, match="expand past the limit"):
        entries(declaring('<!ENTITY e0 "laugh">' + nested))


def test_google_news_credits_the_publisher():
    [entry] = entries(
        channel(
            "<item><title>Oil falls - again - The Post</title><link>https://news.google.com/rss/articles/CBM</link>"
            '<source url="https://www.post.test">The Post</source></item>'
        )
    )
    assert (entry.headline, entry.domain) == ("Oil falls - again", "post.test")


def test_bing_news_links_to_the_article():
    [entry] = entries(rss([("Oil", "http://www.bing.com/news/apiclick.aspx?tid=1&url=https%3a%2f%2fpost.test%2foil")]))
    assert (entry.url, entry.domain) == ("https://post.test/oil", "post.test")


def test_a_subreddit_entry_links_to_the_article():
    comments = "https://www.reddit.com/r/x/comments/1/"
    body = (
        f'submitted by <a href="/u/a"> /u/a </a> <a href="https://a.test/?p=1&amp;q=2">[link]</a> '
        f'<a href="{comments}">[comments]</a>'
    )
    content = f'<content type="html"><![CDATA[{body}]]></content>'
    [entry] = entries(atom(f'<entry><title>T</title><link href="{comments}"/>{content}</entry>'))
    assert (entry.url, entry.domain, entry.summary) == ("https://a.test/?p=1&q=2", "a.test", "")


@pytest.mark.parametrize("title", ["", ADDRESS, "Feed for key=k3y", "wire.test/news/feed.xml"])
def test_a_title_never_repeats_the_address(title):
    assert parse_feed(rss([], title), ADDRESS, "wire.test").title == "wire.test"


@pytest.mark.parametrize(
    ("encoding", "declared", "content_type"),
    [
        ("koi8-r", "", "text/xml; charset=koi8-r"),
        ("cp1251", 'encoding="windows-1251"', "text/xml"),
        ("cp1251", 'encoding="utf-8"', "text/xml; charset=windows-1251"),
        ("utf-16", 'encoding="utf-16"', None),
        ("utf-8-sig", "", "text/html"),
    ],
)
async def test_text_is_decoded_as_declared(site, web, encoding, declared, content_type):
    body = rss([("Новости дня", "https://a.test/")]).replace("?>", f" {declared}?>").encode(encoding)
    _, [entry] = await read_feed(web, site.serve("/", body, content_type=content_type))
    assert entry.headline == "Новости дня"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<!doctype html><html><body>Hello", "a web page"),
        ("<opml><body/></opml>", "OPML"),
        ('{"items": []}', "JSON of another kind"),
        ('{"version": ', "damaged JSON"),
        ("<rss><chan", "damaged XML"),
        (channel("<item><guid>1</guid></item>"), "no title, text or link"),
    ],
)
def test_what_is_no_feed_is_refused_with_its_cause(text, cause):
    with pytest.raises(FetchError, match=f"wire.test gave no feed: .*{cause}"):
        entries(text)


async def test_the_operator_reads_files(site, tmp_path):
    (tmp_path / "feed.xml").write_text(channel(GOOD.format(1)))
    async with site.web(trusted=True) as web:
        title, [entry] = await read_feed(web, "feed.xml")
        assert (title, entry.headline) == ("Wire", "Q&A 1")
        with pytest.raises(FetchError, match=r"missing\.xml: No such file"):
            await read_feed(web, "missing.xml")


async def test_every_real_feed_is_read_whole(site, corpus):
    paths = [path for path in (corpus / "feeds").glob("*/*.*") if path.suffix != ".opml"]
    first = {}
    async with site.web(trusted=True) as web:
        for path in paths:
            if path.name == "ScriptingNews.json":
                with pytest.raises(FetchError, match="JSON of another kind"):
                    await read_feed(web, path)
                continue
            title, found = await read_feed(web, path)
            raw = path.read_bytes()
            items = json.loads(raw)["items"] if path.suffix == ".json" else re.findall(rb"<(?:item|entry)[\s>]", raw)
            assert len(found) == len(items), path.name
            assert title != path.name
            for entry in found:
                assert entry.headline and entry.domain and entry.published_at, path.name
                assert not re.search(r"&#?\w+;|</|\ufffd", entry.headline), path.name
            first[path.name] = found[0]
    assert first["kc0011.rss"].headline.startswith("建国35周年")
    assert "Gözübüyük" in first["phpxml.rss"].headline
    assert first["scriptingNews.rss"].url.endswith("#a080605")
    assert first["lobsters1.rss"].domain == "haiku-os.org"


def test_every_real_opml_file_is_read_whole(corpus):
    paths = list((corpus / "feeds").glob("*/*.opml"))
    assert paths
    for path in paths:
        text = path.read_text(encoding="utf-8")
        links = {link.replace("&amp;", "&") for link in re.findall(r'xmlUrl="([^"]*)"', text)}
        assert {link for _, link in parse_opml(text)} == links, path.name


NAMESPACES = (
    'xmlns:atom="http://www.w3.org/2005/Atom" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:media="http://search.yahoo.com/mrss/" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'
)
OWN = "<title>Own</title><link>https://a.test/1</link>"
OTHERS = (
    "<media:title>Photo</media:title><dc:title>Record</dc:title><itunes:title>Episode</itunes:title>"
    '<atom:link href="https://a.test/atom"/><link xmlns="urn:other">https://a.test/other</link>'
    "<image><title>Logo</title><link>https://a.test/logo</link></image>"
)
RDF = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
ENTRY = '<title>Own</title><link href="https://a.test/1"/>'


@pytest.mark.parametrize(
    "text",
    [
        channel(f"<item {NAMESPACES}>{OTHERS}{OWN}</item>"),
        channel(f"<item {NAMESPACES}>{OWN}{OTHERS}</item>"),
        channel(f"<item>{OTHERS}{OWN}</item>"),
        channel(f'<item {NAMESPACES}><dc:title>Own</dc:title><atom:link href="https://a.test/1"/></item>'),
        channel(f"<item>{ENTRY}</item>"),
        atom(f'<entry><link type="application/pdf" href="/1.pdf"/><link rel="self" href="/1.xml"/>{ENTRY}</entry>'),
        atom(f'<entry><source><title>Elsewhere</title><link href="https://b.test/"/></source>{ENTRY}</entry>'),
        atom(f"<entry>{OWN}</entry>"),
        f"<feed><entry>{ENTRY}</entry></feed>",
        f'<feed version="0.3" xmlns="http://purl.org/atom/ns#"><entry>{ENTRY}</entry></feed>',
        '<a:feed xmlns:a="http://www.w3.org/2005/Atom"><a:entry><a:title>Own</a:title>'
        '<a:link href="https://a.test/1"/></a:entry></a:feed>',
        f'<rss version="0.91"><channel><title>Wire</title></channel><item>{OWN}</item></rss>',
        f'<rss xmlns="http://backend.userland.com/rss2"><channel><item>{OWN}</item></channel></rss>',
        f'<rdf:RDF {RDF} xmlns="http://my.netscape.com/rdf/simple/0.9/"><channel/><item>{OWN}</item></rdf:RDF>',
        f'<rdf:RDF {RDF}><channel/><item rdf:about="https://a.test/1"><title>Own</title></item></rdf:RDF>',
        f'<Channel xmlns="http://purl.org/net/rss1.1#"><items><item>{OWN}</item></items></Channel>',
        "<RSS><CHANNEL><ITEM><TITLE>Own</TITLE><LINK>https://a.test/1</LINK></ITEM></CHANNEL></RSS>",
        '<CHANNEL><ITEM HREF="https://a.test/1"><TITLE>Own</TITLE></ITEM></CHANNEL>',
        f"<b>Warning</b>: headers already sent\n{channel(f'<item>{OWN}</item>')}<p>Cached",
    ],
    ids=lambda text: str(len(text)),
)
def test_an_items_own_title_and_page_are_found_in_any_dialect(text):
    assert [(entry.headline, entry.url) for entry in entries(text)] == [("Own", "https://a.test/1")]


@pytest.mark.parametrize(
    ("fields", "authors"),
    [
        ("<dc:creator>Ann Lee, Bo Chan, Jr., and Cy Diaz</dc:creator>", ("Ann Lee", "Bo Chan, Jr.", "Cy Diaz")),
        ("<dc:creator>Lee, Ann</dc:creator><dc:creator>Chan, Bo</dc:creator>", ("Lee, Ann", "Chan, Bo")),
        ("<dc:creator>Berg, Tor; Ito, Ken</dc:creator>", ("Berg, Tor", "Ito, Ken")),
        ("<dc:creator>Lee, A., Chan, B. C., D. Diaz</dc:creator>", ("Lee, A.", "Chan, B. C.", "D. Diaz")),
        ("<author>ann@a.test (Ann Lee)</author><dc:creator>By Ann Lee</dc:creator>", ("Ann Lee",)),
        ("<author><name>Ann Lee</name><uri>https://a.test/ann</uri></author>", ("Ann Lee",)),
        (r"<dc:creator>Ren\'e Mart\'{\i}n, J{\"o}rg Wei{\ss}</dc:creator>", ("René Martín", "Jörg Weiß")),
        (r"<dc:creator>{\L}ucja Dvo\v{r}\'ak and Fran\c cois Roy</dc:creator>", ("Łucja Dvořák", "François Roy")),
        ("<author>ann@a.test</author><dc:creator>admin</dc:creator>", ()),
    ],
)
def test_authors(fields, authors):
    assert item(fields).authors == authors


@pytest.mark.parametrize(
    ("comments", "discussion"),
    [("https://forum.test/s/1", "https://forum.test/s/1"), ("https://a.test/a-post#respond", ""), ("12", "")],
)
def test_the_discussion_is_a_page_of_its_own(comments, discussion):
    assert item(f"<comments>{comments}</comments>").discussion == discussion


def test_arxivs_revisions_are_skipped_and_its_prefix_is_dropped():
    papers = "".join(
        f"<item><title>{kind}</title><link>https://arxiv.org/abs/2401.0000{n}</link>"
        f"<description>arXiv:2401.0000{n}v1 Announce Type: {kind} \nAbstract: We show it.</description></item>"
        for n, kind in enumerate(["replace", "replace-cross", "new", "cross"])
    )
    found = [(entry.headline, entry.summary) for entry in entries(channel(papers))]
    assert found == [("new", "We show it."), ("cross", "We show it.")]
    assert entries(channel(papers[: papers.index("</item>") + 7])) == ()


def test_a_filing_is_named_with_its_company_once():
    filings = [("10-Q - Quarterly report", "https://a.test/1"), ("4 - Acme Inc (Issuer)", "https://a.test/2")]
    found = [entry.headline for entry in entries(rss(filings, "ACME INC  (0000000042)"))]
    assert found == ["ACME INC: 10-Q - Quarterly report", "4 - Acme Inc (Issuer)"]


def test_an_item_listed_twice_is_one_and_a_forums_two_submissions_keep_the_pages_key():
    twice = "".join(f"<item>{OWN}<guid>https://a.test/1#{n}</guid></item>" for n in range(2))
    assert [entry.link_key for entry in entries(channel(twice))] == ["a.test/1"]
    submitted = "".join(
        f"<item><title>Take {n}</title><link>https://a.test/1</link><comments>https://f.test/{n}</comments></item>"
        for n in range(2)
    )
    assert [entry.link_key for entry in entries(channel(submitted))] == ["a.test/1"] * 2
