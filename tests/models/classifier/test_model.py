import pytest

from models.classifier.model import load_classifier
from models.classifier.train import Labelled, fine_tune
from models.errors import UserError
from models.nn.lstm import Dropouts, LstmShape
from models.storage import save_model
from models.training.loop import Plan
from models.training.pretraining import start_lstm


def test_it_learns_word_order_and_survives_saving(tmp_path):
    rows = [Labelled("dog bites man", "dull"), Labelled("man bites dog", "news")] * 8
    lstm = start_lstm([row.text for row in rows], None, LstmShape(8, 8), Dropouts(0, 0, 0, 0))
    classifier, _ = fine_tune(lstm, rows, rows, Plan(20, 0.05, patience=None, quiet=True), batch_size=8)
    classifier.save(tmp_path / "model")
    loaded = load_classifier(tmp_path / "model")
    assert loaded.answers(["Man bites dog", "dog bites man"]) == ["news", "dull"]
    assert sum(loaded.scores([""])[0].values()) == pytest.approx(1)


def test_a_label_without_training_rows_is_a_clear_error():
    with pytest.raises(UserError, match="'c' has no training rows"):
        fine_tune(start_lstm(["x"]), [Labelled("x", "a"), Labelled("y", "b")], [Labelled("z", "c")])


def test_another_kind_of_model_is_refused(tmp_path):
    save_model(tmp_path / "model", {}, {"task": "titles"})
    with pytest.raises(UserError, match="another kind of model"):
        load_classifier(tmp_path / "model")
