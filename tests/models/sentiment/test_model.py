"""Tests the shipped model on texts that are no near copies of the examples written for its training."""

import pytest
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from models.nn.stemming import Stemmer
from models.sentiment.model import SHIPPED, SentimentModel
from recipes.sentiment.data import WRITTEN
from tests.support.sentiment import shipped_judge, tiny_network

CASES = [
    ("Smugglers slipped away because customs acted on stale intel", "Intel", "off-topic"),
    ("Spies had intel on the plot weeks before", "Intel", "off-topic"),
    ("Intel loses its finance director amid an accounting probe", "Intel", "negative"),
    ("Grandmother's knitting lessons find a following on YouTube", "YouTube", "off-topic"),
    ("YouTube signs up more paying members than analysts had hoped", "YouTube", "positive"),
    ("Jaguar kills a caiman on the river bank", "Jaguar", "off-topic"),
    ("Angry dealers sue Jaguar over unpaid bonuses", "Jaguar", "negative"),
    ("Shoppers desert Hooli for Initech", "Initech", "positive"),
    ("Shoppers desert Hooli for Initech", "Hooli", "negative"),
    ("Acme to hold its annual meeting in May", "Acme", "neutral"),
    ("Oil prices tumble as demand weakens", "", "negative"),
    ("Our team won the cup final last night", "", "off-topic"),
]
VERDICT = "Jury awards Initech damages, to be paid by Hooli"
POSTED = "Intel cuts its forecast as sales slump"


def label(text, entity=""):
    return shipped_judge().judge([(text, entity)])[0].label


def test_no_written_training_row_has_most_of_a_test_texts_words():
    terms = Stemmer(ENGLISH_STOP_WORDS).terms
    lines = [line for path in WRITTEN.glob("*.psv") for line in path.read_text("utf-8").splitlines()]
    rows = [set(terms(line.rpartition("|")[2])) for line in lines]
    texts = {text: set(terms(text)) for text in [VERDICT, POSTED, *(case[0] for case in CASES)]}
    assert [text for text, words in texts.items() if max(len(words & row) for row in rows) > 0.6 * len(words)] == []


@pytest.mark.parametrize(("text", "entity", "expected"), CASES)
def test_the_shipped_model(text, entity, expected):
    assert label(text, entity) == expected


@pytest.mark.xfail(reason="The model card names this limit: in unfamiliar words, it confuses who gains.", strict=False)
def test_damages_are_good_news_only_for_the_winner():
    assert (label(VERDICT, "Initech"), label(VERDICT, "Hooli")) == ("positive", "negative")


@pytest.mark.parametrize("form", ["{}", "RT @wire: {} https://t.co/x1", "$INTC {} #stocks", "🚨 {} 👀"])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_how_it_was_posted_does_not_matter(form, case):
    assert label(form.format(case(POSTED)), "Intel") == "negative"


@pytest.mark.parametrize("text", ["Die Aktie fällt nach schwachen Zahlen", "英特尔股价大跌", "", "?!", "https://a.io"])
def test_what_cannot_be_read_gets_no_sentiment(text):
    [judgement] = shipped_judge().judge([(text, "Intel")])
    assert (judgement.label, judgement.readable) == ("unsure", False)


def test_unsure_means_every_score_is_below_the_threshold():
    judge = SentimentModel(tiny_network(), "")
    judge.network.threshold = 0.5
    assert judge.label_of([0.49, 0.3, 0.1, 0.2]) == "unsure"
    assert judge.label_of([0.5, 0.6, 0.1, 0.2]) == "negative"
    assert judge.judge([]) == []


def test_the_shipped_model_is_small_and_can_be_unsure():
    assert SHIPPED.stat().st_size < 36e6
    assert 0.3 < shipped_judge().network.threshold < 0.7
