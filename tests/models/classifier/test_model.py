import pytest

from models.classifier.model import load_classifier
from models.classifier.train import Labelled, error_rate, fine_tune, hold_out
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
    assert error_rate(loaded, [*rows[:3], Labelled("dog bites man", "news")]) == 0.25
    assert sum(loaded.scores([""])[0].values()) == pytest.approx(1)


def test_held_out_rows_keep_the_proportions_and_share_no_text():
    rows = [Labelled(f"text {n}", "common" if n < 80 else "rare") for n in range(100)] * 2 + [Labelled("x", "single")]
    training, validation = hold_out(rows)
    assert sorted(row.label for row in set(validation)) == ["common"] * 8 + ["rare"] * 2
    assert not {row.text for row in training} & {row.text for row in validation}
    assert len(training) + len(validation) == len(rows)


def test_a_label_without_training_rows_is_a_clear_error():
    with pytest.raises(UserError, match="'c' has no training rows"):
        fine_tune(start_lstm(["x"]), [Labelled("x", "a"), Labelled("y", "b")], [Labelled("z", "c")])


def test_another_kind_of_model_is_refused(tmp_path):
    save_model(tmp_path / "model", {}, {"task": "titles"})
    with pytest.raises(UserError, match="another kind of model"):
        load_classifier(tmp_path / "model")


@pytest.mark.parametrize("seed", range(6))
def test_a_rare_label_keeps_its_only_row_even_if_the_text_has_another_label_too(seed):
    rows = [Labelled("a", "rare"), Labelled("a", "usual"), Labelled("b", "usual")]
    assert Labelled("a", "rare") in hold_out(rows, seed=seed)[0]
