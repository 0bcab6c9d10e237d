from dataclasses import replace

import pytest

from models.frontpage.headlines import are_headlines
from models.frontpage.items import HACKER_NEWS, Item
from models.frontpage.scorer import load_scorer
from models.frontpage.train.recipe import CONTINUATION
from models.frontpage.train.retraining import train_challenger
from models.frontpage.train.splits import split_examples
from models.versions import SHIPPED_FOLDER
from tests.support.frontpage import archive

SHIPPED = SHIPPED_FOLDER / "frontpage.safetensors"
# The recipe trains on no text about these subjects.
DUDS = ["has died", "I ate a sandwich", "asdf", "the the the the the", "Buy cheap viagra online no prescription"]
BIG_NEWS = ["Stephen Hawking has died", "OpenAI's board has fired Sam Altman"]


def chances(scorer, headlines):
    return scorer.chances([Item(headline) for headline in headlines])


@pytest.fixture(scope="module")
def scorer():
    return load_scorer(SHIPPED)


@pytest.mark.parametrize("text", [*DUDS, "", "(2019)", "?!?!"])
def test_a_dud_is_no_headline(text):
    assert are_headlines([text]) == [False]


@pytest.mark.parametrize(
    "case", [str.lower, str.capitalize, pytest.param(str.title, marks=pytest.mark.xfail(reason="It trusts capitals."))]
)
def test_chat_salad_and_notes_are_refused(case):
    texts = "my code doesnt work", "fork cloud seventeen whisper", "buy stamps and envelopes"
    assert not any(are_headlines([case(text) for text in texts]))


@pytest.mark.parametrize("text", [*BIG_NEWS, "SQLite is fast", "Zig 0.14", "Why I left Amazon", "nvidia buys intel"])
def test_a_terse_or_personal_headline_passes(text):
    assert are_headlines([text]) == [True]


def test_a_headline_in_another_language_passes():
    assert all(are_headlines(["Regierung beschließt höhere Renten", "苹果发布新款手机"]))


def test_big_news_is_above_the_usual_and_duds_are_far_below(scorer):
    assert min(chances(scorer, BIG_NEWS)) > scorer.usual_rate > 2 * max(chances(scorer, DUDS))


def test_major_news_is_above_the_usual_even_on_a_subject_that_the_site_shuns(scorer):
    assert min(chances(scorer, ["Russia invades Ukraine", "Trump wins the presidential election"])) > scorer.usual_rate


def test_going_on_from_the_shipped_model_keeps_that_order(tmp_path):
    train_challenger(split_examples(archive()), SHIPPED, replace(CONTINUATION, epochs=2)).save(tmp_path / "new")
    challenger = load_scorer(tmp_path / "new")
    assert challenger.audience == HACKER_NEWS and challenger.network.corrected
    assert min(chances(challenger, BIG_NEWS)) > 2 * max(chances(challenger, DUDS))


def test_a_word_is_no_evidence_for_keeping_a_headline_whole(scorer):
    assert "Hawking" not in {part.text for part in scorer.explain(Item("Hawking has died"))}


def test_a_name_is_one_piece_of_evidence(scorer):
    named = {part.text for part in scorer.explain(Item("Judge blocks the merger of Acme Foods, Globex and Initech"))}
    assert {"Acme Foods", "Globex"} <= named and "Acme" not in named
