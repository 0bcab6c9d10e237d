import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.summary.model import best_sentence
from models.summary.sentences import candidates, split_sentences

HEADLINE = "Harbour bridge to close for repairs"
FACT = "Engineers found cracks in two steel cables of the harbour bridge, and ferries will carry commuters until March."


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee of Acme Inc. met Gov. Ray J. Cole on Nov. 3 in St. Louis.", "They agreed on $1.5 billion."],
        ["The U.S. Treasury sold bonds in the U.K.", "The yield fell."],
        ["As in Smith et al. (2020), we prune layers, e.g. Attention.", "Is it enough?", "“No,” she said."],
        ["Council votes to keep the pool open", "The pool will stay open for a year."],
        ["It came out for the Xbox One console."],
        ["株価が下がった。", "円は上がった。"],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize("cut", ["Drivers were told…", "Drivers were told ...", "Drivers were tol"])
def test_a_sentence_that_the_feed_cut_short_is_dropped(cut):
    assert split_sentences(f"{FACT} {cut}") == [FACT]


@pytest.mark.parametrize(
    "sentence",
    [
        "It needs fresh paint, wider pavements and brighter lamps, like any harbour bridge.",
        "The harbour bridge also needs fresh paint, wider pavements and brighter lamps.",
        "But harbour bridge drivers fear long queues, higher fares and crowded morning trains.",
        "Traffic crosses the harbour bridge during Monday evening rush hour (Photo: Ann Lee/Agency).",
        "By Ann Lee, senior transport correspondent reporting from the harbour bridge.",
        "Sign up for our harbour bridge briefing, delivered free every single weekday.",
        "Last year, inspectors declared the harbour bridge safe enough for heavy lorries.",
        "The canteen serves hot soup, fresh bread and strong coffee every weekday.",
        "The harbour bridge is to close for repairs soon, officials said on Monday.",
        "Mayor Ann Lee, left, inspects the harbour bridge with engineers and union leaders.",
        "Commuters queue beside the harbour bridge under heavy rain on Monday, Nov. 6, 2023.",
        "Agency Some commuters fear longer queues, higher fares and crowded harbour bridge trains.",
        "The harbour bridge has long carried lorries, buses, cyclists and crowded morning trains.",
        "The harbour bridge was originally painted green, with wooden pavements and gas lamps.",
        "“We never expected cracks inside brand new harbour bridge steel cables.”",
        "If you cross the harbour bridge daily, expect long queues, higher fares and crowded trains.",
        "The city announced in March that harbour bridge tolls would fund cycle lanes and brighter lamps.",
        "According to the article, harbour bridge drivers fear long queues, higher fares and crowded trains.",
        "Ann Lee / Daily Courier Harbour bridge drivers fear long queues, higher fares and crowded trains.",
        "“Nobody expected cracks inside the harbour bridge’s brand new steel cables.",
    ],
)
def test_a_sentence_that_cannot_stand_alone_is_no_candidate(sentence):
    assert [each.text for each in candidates(HEADLINE, [FACT, sentence])] == [FACT]


@pytest.mark.parametrize("opening", ["Okafor blames", "A report by Okafor’s team blames"])
def test_a_surname_needs_the_sentence_that_introduced_it(opening):
    later = f"{opening} salt spray and winter storms for weakening the harbour bridge’s oldest steel cables."
    assert not candidates(HEADLINE, ["So says Ada Okafor.", later])
    assert candidates(f"{HEADLINE}, Okafor says", ["So says Ada Okafor.", later])


def test_neither_a_caption_nor_what_its_credit_runs_into_is_a_candidate():
    summary = f"Commuters queue beside the harbour bridge under heavy morning rain. | Agency {FACT}"
    assert not candidates(HEADLINE, split_sentences(summary))


@pytest.mark.parametrize("seam", ["in March Engineers", "by 2031 Engineers", "next year, mayor says Engineers"])
def test_a_standfirst_that_has_run_into_the_opening_is_no_candidate(seam):
    summary = (
        f"Ferries will carry commuters while cracked steel cables are replaced {seam} have found cracks in two steel "
        "cables, and ferries will carry commuters across the water for as long as the work on them lasts."
    )
    assert not candidates(HEADLINE, split_sentences(summary))


@pytest.mark.parametrize("dateline", ["PORTSMOUTH, England (AP) — ", "LONDON (Wire) - ", "(AP) — ", "NEW YORK — "])
def test_a_dateline_is_left_out(dateline):
    assert split_sentences(dateline + FACT) == [FACT]


def test_a_retelling_of_the_headline_is_not_shown():
    retelling = (
        "City officials said on Monday that they plan to close the harbour bridge in order to carry out repairs."
    )
    assert best_sentence(HEADLINE, retelling) == ""


@pytest.mark.parametrize("form", ["Storm live: {}", "City Latest: {}", "{} – travel live", "{} – as it happened"])
def test_a_live_blogs_post_must_be_about_its_headline(form):
    other = "Schools across the northern valleys will stay shut on Friday after a night of heavy snow."
    assert candidates(HEADLINE, [other]) and candidates(form.format(HEADLINE), [FACT])
    assert not candidates(form.format(HEADLINE), [other])


@pytest.mark.parametrize(
    "sentence",
    [
        "This is a developing story, and our reporters will add fresh details soon.",
        "Get caught up on transport, housing and weather stories every evening.",
        "Meanwhile, schools across the northern valleys will stay shut on Friday.",
    ],
)
def test_an_opening_that_is_not_about_the_story_is_dropped(sentence):
    assert not candidates(HEADLINE, [sentence])


def test_a_report_is_judged_by_its_opening():
    assert best_sentence(HEADLINE, "Do you drive to work every day? " * 19 + FACT) == ""


def test_the_sentence_with_the_news_is_chosen():
    assert best_sentence(HEADLINE, f"Do you drive to work? {FACT} Here is what you need to know.") == FACT


@pytest.mark.parametrize("lead_in", ["We", "In this paper, we", "To overcome this limitation, here we"])
def test_a_papers_claim_is_chosen_over_its_background_and_without_its_lead_in(lead_in):
    claim = "We propose a method that prunes attention heads by their gradient, and halves the cost of translation."
    abstract = (
        f"Large networks have become popular across many areas of science and industry. {lead_in}{claim[2:]} "
        "Code and trained checkpoints are freely available for several languages."
    )
    assert best_sentence("Fewer heads are better", abstract) == claim


def test_a_vague_titles_abstract_need_not_repeat_its_words():
    finding = "Cores from forty lakes show that droughts lasted twice as long before irrigation began."
    assert best_sentence("Digging deeper", f"Droughts matter. {finding} Data are public.", of_a_paper=True) == finding


@pytest.mark.parametrize("summary", ["", HEADLINE, "Here is everything you need to know.", f"{FACT[:70]}…"])
def test_no_sentence_is_chosen_if_none_adds_anything(summary):
    assert best_sentence(HEADLINE, summary) == ""


@given(st.text(max_size=20), st.lists(st.sampled_from([*FACT.split(), FACT, *"“”|…?。", "The", "U.S.", "İ"])))
def test_the_choice_is_always_the_publishers_own_words(headline, words):
    summary = " ".join(words)
    assert best_sentence(headline, summary).replace(" ", "") in summary.replace(" ", "")
