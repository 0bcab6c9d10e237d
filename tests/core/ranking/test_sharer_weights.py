import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.ranking.sharer_weights import MAX_WEIGHT, account_weights, suggest_accounts

CROWD = [(f"fan{number}", "star") for number in range(20)] + [("fan0", "minor"), ("loner", "")]
graphs = st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from([*"abcdef", ""])), max_size=20)


def test_an_account_that_many_reshare_weighs_more():
    weights = account_weights(CROWD)
    assert weights["star"] > 2 > weights["minor"] > weights["fan3"] == weights["loner"] == 1


def test_being_reshared_by_a_central_account_counts_for_more():
    weights = account_weights([*CROWD, ("star", "protege"), ("fan1", "other")])
    assert weights["protege"] > weights["other"]


def test_a_noisy_account_gains_nothing():
    noise = [("noisy", ""), ("noisy", "noisy"), ("noisy", "star"), ("noisy", "minor")] * 500
    assert account_weights(CROWD + noise)["noisy"] == 1


def test_two_accounts_that_reshare_each_other_gain_little():
    assert account_weights([*CROWD, ("a", "b"), ("b", "a")])["a"] == pytest.approx(1.3, abs=0.01)


@given(graphs)
def test_weights_are_bounded_and_ignore_repeats_and_order(edges):
    weights = account_weights(edges)
    assert all(1 <= weight <= MAX_WEIGHT for weight in weights.values())
    assert account_weights(edges[::-1] * 3) == weights


def test_suggestions_are_central_accounts_not_yet_followed():
    assert suggest_accounts(CROWD, followed=["fan0"]) == ["star", "minor"]
    assert suggest_accounts(CROWD, followed=["star"], limit=1) == ["minor"]
    assert suggest_accounts([], followed=[]) == []
