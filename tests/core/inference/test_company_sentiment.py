import pytest

from core.domain.company import Company
from core.inference.company_sentiment import CompanySentiment
from models.sentiment.model import SentimentModel
from tests.support.sentiment import shipped_judge, tiny_network

TRAINED_LABELS = ["PSA", "UPDATE 2", "Show HN", "Fun fact"]
UNSEEN_LABELS = ["Hot take", "Unpopular Opinion", "my two cents", "RT @ann"]
OUTLETS = ["Reuters", "wsj", "The Financial Times", "Bloomberg exclusive", "Barron’s", "TechCrunch", "CNBC.com"]


def split(typed, watched=()):
    return CompanySentiment(shipped_judge(), watched).company_and_text(typed)


@pytest.mark.parametrize("label", TRAINED_LABELS + UNSEEN_LABELS + OUTLETS)
def test_a_label_is_no_company(label):
    typed = f"{label}: transformers are overrated"
    assert split(typed) == ("", typed)
    assert split(typed, [Company(label)])[0] == label
    assert split(f'"{label}": transformers are overrated')[0] == label


@pytest.mark.parametrize("name", ["Hot Topic", "Goldman sachs", "bank of america", "3M", "Phillips 66", "AT&T"])
def test_a_company_is_found_however_it_is_capitalised(name):
    assert split(f"{name}: profit doubles") == (name, "profit doubles")


@pytest.mark.parametrize("case", [str.capitalize, str.lower])
@pytest.mark.parametrize(
    ("text", "label"),
    [("dividend scrapped after heavy losses", "negative"), ("my cat sleeps in the sink", "off-topic")],
)
def test_a_text_without_a_subject_is_the_companys_whatever_its_first_letter(text, label, case):
    assert CompanySentiment(shipped_judge()).judge([(case(text), "Acme")])[0].label == label


def test_an_operators_model_is_asked_the_same_question_as_the_shipped_one_without_other_names():
    own = SentimentModel(tiny_network(), "own")
    judge = CompanySentiment(own, [Company("Alphabet", (), ("Waymo",))])
    assert judge.company_and_text("Breaking: sales fall")[0] == ""
    assert judge.company_and_text("Acme: sales fall")[0] == "Acme"
    assert judge.judge([("sales fall", "Acme")]) == own.judge([("Acme: sales fall", "Acme")])
    text = "Waymo costs Alphabet dearly"
    assert judge.subjects("", text) == {"Alphabet": "Waymo / Alphabet"}
    assert judge.judge([(text, "Waymo / Alphabet")]) == own.judge([(text, "Waymo")])


async def test_an_outlet_gives_way_to_the_watched_company_and_another_company_does_not(office):
    await office.say(f"add {office.feed([], 'handelszeitung')}")
    await office.say("watch Boeing")
    for outlet in ("AFP", "Handelszeitung"):
        assert "for Boeing" in await office.say(f"sentiment {outlet}: Boeing halts deliveries after new defect")
    assert "for Airbus" in await office.say("sentiment Airbus: Boeing wins the year's largest order")
