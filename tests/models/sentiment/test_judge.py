"""None of these texts is among the examples that the shipped model was trained on."""

import subprocess
import sys

import pytest

from models.sentiment.judge import SentimentModel
from tests.support.sentiment import SHIPPED, shipped_judge, tiny_network


def label(text, entity=""):
    return shipped_judge().judge([(text, entity)])[0].label


@pytest.mark.parametrize(
    ("text", "entity", "expected"),
    [
        ("Senate intel committee to question the CIA director", "Intel", "off-topic"),
        ("Spies had intel on the plot weeks before", "Intel", "off-topic"),
        ("Intel chairman resigns", "Intel", "negative"),
        ("Singer's new song breaks the YouTube record for views", "YouTube", "off-topic"),
        ("YouTube's ad revenue beats forecasts", "YouTube", "positive"),
        ("Jaguar kills a caiman on the river bank", "Jaguar", "off-topic"),
        ("Jaguar recalls 6,000 cars", "Jaguar", "negative"),
        ("Acme wins lawsuit against Globex", "Acme", "positive"),
        ("Acme wins lawsuit against Globex", "Globex", "negative"),
        ("Acme to hold its annual meeting in May", "Acme", "neutral"),
        ("Oil prices tumble as demand weakens", "", "negative"),
        ("Our team won the cup final last night", "", "off-topic"),
    ],
)
def test_the_shipped_model(text, entity, expected):
    assert label(text, entity) == expected


def test_a_contract_is_good_news_only_for_its_winner():
    text = "Acme wins contract from Globex"
    assert label(text, "Acme") == "positive" != label(text, "Globex")


@pytest.mark.parametrize("form", ["{}", "RT @wire: {} https://t.co/x1", "$INTC {} #stocks", "🚨 {} 👀"])
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_how_it_was_posted_does_not_matter(form, case):
    assert label(form.format(case("Intel cuts its forecast as sales slump")), "Intel") == "negative"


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


def test_serving_imports_no_training_library():
    code = "import sys, models.sentiment.corrections; print({'sklearn', 'gensim', 'nltk'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=SHIPPED.parents[2]) == "set()\n"
