import pytest

from models.errors import UserError
from models.sentiment.labels import LabelledText
from models.sentiment.model import SentimentModel, load_sentiment_model
from models.sentiment.networks import save_network
from models.sentiment.train import split_examples, tune_encoder
from models.training.loop import Plan
from tests.support.sentiment import tiny_network

EXAMPLES = [
    LabelledText(f"Acme {verb} {number}", "Acme", label)
    for number in range(30)
    for verb, label in (("zigs", "positive"), ("falls", "negative"))
]


def test_a_text_stays_on_one_side():
    training, validation = split_examples(
        EXAMPLES + [LabelledText(e.text.upper(), "Globex", "neutral") for e in EXAMPLES]
    )
    assert (len(training), len(validation)) == (96, 24)
    assert not {e.text.lower() for e in training} & {e.text.lower() for e in validation}


@pytest.mark.parametrize(("examples", "cause"), [(EXAMPLES[:5] * 9, "at least 20"), (EXAMPLES[::2], "Every row")])
def test_rows_that_cannot_teach_are_refused(examples, cause):
    with pytest.raises(UserError, match=cause):
        split_examples(examples)


def test_tuning_learns_the_labels_and_keeps_those_that_never_occur(tmp_path):
    save_network(tiny_network(), tmp_path / "start")
    trained = tune_encoder(tmp_path / "start", *split_examples(EXAMPLES), Plan(20, 2e-3, patience=None, quiet=True))
    pairs = [("Acme zigs 77", "Acme"), ("Acme falls 77", "Acme")]
    before, after = (
        load_sentiment_model(tmp_path / "start").judge(pairs),
        SentimentModel(trained.network, "").judge(pairs),
    )
    assert trained.figures["macro F1"] == 1 and trained.improved
    assert after[0].scores["off-topic"] == pytest.approx(before[0].scores["off-topic"], abs=0.2)
