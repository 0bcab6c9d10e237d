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
        "“Nobody expected cracks inside the harbour bridge’s brand new steel cables.",
    ],
)
def test_a_sentence_that_cannot_stand_alone_is_no_candidate(sentence):
    assert [each.text for each in candidates(HEADLINE, [FACT, sentence])] == [FACT]


def test_the_sentence_with_the_news_is_chosen():
    assert best_sentence(HEADLINE, f"Do you drive to work? {FACT} Here is what you need to know.") == FACT


def test_a_papers_claim_is_chosen_over_its_background():
    claim = "We propose a method that prunes attention heads by their gradient, and halves the cost of translation."
    abstract = (
        f"Large networks have become popular across many areas of science and industry. {claim} "
        "Code and trained checkpoints are freely available for several languages."
    )
    assert best_sentence("Fewer heads are better", abstract) == claim


@pytest.mark.parametrize("summary", ["", HEADLINE, "Here is everything you need to know.", f"{FACT[:70]}…"])
def test_no_sentence_is_chosen_if_none_adds_anything(summary):
    assert best_sentence(HEADLINE, summary) == ""


@given(st.text(max_size=20), st.lists(st.sampled_from([*FACT.split(), FACT, *"“”|…?。", "The", "U.S.", "İ"])))
def test_the_choice_is_always_the_publishers_own_words(headline, words):
    summary = " ".join(words)
    assert best_sentence(headline, summary).replace(" ", "") in summary.replace(" ", "")
