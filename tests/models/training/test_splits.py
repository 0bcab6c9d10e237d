from operator import itemgetter

import pytest

from models.training.splits import hold_out

TEXT, LABEL = itemgetter(0), itemgetter(1)


def test_held_out_rows_keep_the_proportions_and_share_no_text():
    rows = [(f"text {n}", "common" if n < 80 else "rare") for n in range(100)] * 2 + [("x", "single")]
    training, held = hold_out(rows, 0.1, TEXT, LABEL)
    assert sorted(map(LABEL, set(held))) == ["common"] * 8 + ["rare"] * 2
    assert not set(map(TEXT, training)) & set(map(TEXT, held))
    assert len(training) + len(held) == len(rows)


@pytest.mark.parametrize("seed", range(6))
def test_a_rare_label_keeps_its_only_row_even_if_the_text_has_another_label_too(seed):
    assert ("a", "rare") in hold_out([("a", "rare"), ("a", "usual"), ("b", "usual")], 0.1, TEXT, LABEL, seed=seed)[0]


def test_a_row_that_trained_is_hardly_ever_held_out_once_the_file_has_grown():
    trained, _ = hold_out(range(1000), 0.2, str)
    _, held = hold_out(range(1500), 0.2, str)
    assert len(set(trained) & set(held)) < 0.05 * len(held)


def test_the_seed_picks_other_rows_and_the_limit_holds():
    first, second = (hold_out(range(1000), 0.2, str, most=50, seed=seed)[1] for seed in (0, 1))
    assert len(first) == len(second) == 50
    assert first != second
