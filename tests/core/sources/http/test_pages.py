import pytest

from core.sources.http.pages import read_page
from core.sources.types import Page
from models.errors import UserError

SITE = '<meta property="og:site_name" content="The Daily Wire Service">'


@pytest.mark.parametrize(
    ("head", "headline"),
    [
        ("<title>Oil falls &amp; gold rises - News</title>", "Oil falls & gold rises"),
        (f"<title>Oil falls again | Markets | The Daily Wire Service</title>{SITE}", "Oil falls again"),
        (f"<title>The Daily Wire Service — Oil falls</title>{SITE}", "Oil falls"),
        ("<title>Oil falls again – A Blog</title><h1>Oil falls again</h1>", "Oil falls again"),
        ("<title>Rust 2.0 - what changes</title>", "Rust 2.0 - what changes"),
        ('<title>Subscribe to read</title><meta property="og:title" content="Oil falls">', "Oil falls"),
        ("<title>Access denied: how banks shut out the poor</title>", "Access denied: how banks shut out the poor"),
    ],
)
async def test_the_headline_is_read_without_the_sites_name(site, web, head, headline):
    site.serve("/a", head, content_type="text/html")
    assert (await read_page(web, "http://news.test/a")).headline == headline


async def test_a_page_is_read_where_its_link_leads(site, web):
    page = '<meta charset="latin1"><title>Café</title><meta name="description" content="Opens.">' + " " * 2**21
    site.serve("/a", page.encode("latin1"), content_type="text/html")
    found = await read_page(web, site.redirect("/short", "http://news.test/a?utm_source=x"))
    assert found == Page("Café", "http://news.test/a", "news.test", "Opens.")


@pytest.mark.parametrize(
    "title",
    [
        "Just a moment...",
        "Attention Required! | Cloudflare",
        "Subscribe to read | Financial Times",
        "News - Are you a robot?",
        "Bloomberg - Are you a robot?",
        "Sign in - Some Accounts",
        "news.test",
        "",
    ],
)
async def test_a_barriers_title_is_no_headline(site, web, title):
    site.serve("/a", f"<title>{title}</title>", content_type="text/html")
    with pytest.raises(UserError, match="Give the headline"):
        await read_page(web, "http://news.test/a")


@pytest.mark.parametrize(("status", "content_type"), [(403, "text/html"), (200, "application/pdf")])
async def test_a_refusal_or_a_file_asks_for_the_headline(site, web, status, content_type):
    with pytest.raises(UserError, match="Give the headline"):
        await read_page(web, site.serve("/a", "<title>Oil falls</title>", status, content_type=content_type))
