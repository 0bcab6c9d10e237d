import pytest

from core.sources.syndication.summaries import summary_of

NEWS = "The bank held its rate."


@pytest.mark.parametrize(
    "markup",
    [
        f'<p>{NEWS}</p><p>The post <a href="/a">Bank holds</a> appeared first on <a href="/">A Blog</a>.</p>',
        f"{NEWS} The post Bank holds first appeared on A Blog.",
        f"<p>{NEWS}</p><p>Der Beitrag Bank hält erschien zuerst auf Ein Blog.</p>",
        f'{NEWS} <a href="/a">Continue reading...</a>',
        f'{NEWS} <a href="/a">Continue reading <span>Bank holds</span> →</a>',
        f"{NEWS} [Read more]",
        f"{NEWS} [...]",
        f"{NEWS} [read more...]",
        f"{NEWS} Read the full story at wire.test",
        f'<p>{NEWS}</p><p><a href="/a">Read 9 remaining paragraphs</a> | <a href="/c">Comments</a></p>',
        f"<figure><img src=a><figcaption>Photo: An Agency</figcaption></figure><p>{NEWS}</p><p>12 comments</p>",
        f"<p>{NEWS}</p><hr><p>Comments URL: https://f.test/1</p><p>Points: 41</p><p># Comments: 7</p>",
        f"{NEWS} submitted by /u/someone [link] [comments]",
        f"{NEWS} 1,204 points | 1 comment",
        f"{NEWS} 18 comments",
        f"{NEWS} […] The post adidas holds appeared first on A Blog.",
        f'{NEWS} This article, "Bank holds, again" first appeared on Wire.test',
        f'{NEWS} This story, "Bank holds" first appeared on Wire.test Discuss this story in our forums',
        f"{NEWS} The post eBay holds appeared first on St. Ives Times.",
    ],
)
def test_boilerplate_goes(markup):
    assert summary_of(markup) == NEWS


@pytest.mark.parametrize(
    "markup",
    ['<a href="/c">Comments</a>', "<p>Article URL: https://a.test/</p><p>Points: 3</p>", "41 points, 7 comments"],
)
def test_a_text_of_boilerplate_alone_is_no_summary(markup):
    assert summary_of(markup) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Children read more when libraries stay open.",
        "Read more books, the minister told pupils.",
        "The post office will close. It opened in 1901.",
        "Comments from the governor moved the index 40 points.",
        "The post claims that the recording first appeared on Telegram.",
        "The article Smith cites first appeared on Medium in 2019, and was later withdrawn.",
        "Der Beitrag zeigt ein Video, es erschien zuerst auf YouTube.",
        "The index fell by 312 points",
        "The thread drew 90 points, 400 comments",
    ],
)
def test_prose_with_the_same_words_stays(text):
    assert summary_of(text) == text


def test_a_cut_text_ends_in_an_ellipsis_and_never_in_half_a_footer():
    assert summary_of("The bank held its [&#8230;]") == "The bank held its…"
    assert summary_of("The bank cut rates in the U.S. [...]") == "The bank cut rates in the U.S.…"
    assert summary_of(f"{NEWS} " * 20 + "The post Bank holds its rate appeared first on A Blog.").endswith(NEWS)


@pytest.mark.parametrize(
    "credit",
    [
        "The post Bank holds appeared first on A Blog.",
        "This story first appeared in Rates, our newsletter.",
        "(This post was first published on Wire.)",
    ],
)
def test_a_credit_at_the_start_leaves_the_text_after_it(credit):
    assert summary_of(f"{credit} {NEWS} {NEWS}") == f"{NEWS} {NEWS}"
