import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.nn.vocabulary import END, MARKS, MAX_TOKENS, UNKNOWN, Vocabulary, split


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Didn’t LIKE it :(", ["didn't", "like", "it", ":("]),
        ("well-shot,<br />really", ["well", "-", "shot", ",", "really"]),
        ("#earnings up 3.5% https://example.com/a", ["#earnings", "up", "3.5", "%", "<link>"]),
        ("  ", []),
    ],
)
def test_words(text, tokens):
    assert split(text) == tokens


def test_characters_keep_case_and_single_spaces():
    assert split("Hi \n you", "characters") == list("Hi you")


@pytest.mark.parametrize("unit", ["words", "characters"])
def test_a_huge_text_is_cut(unit):
    assert len(split("a. " * 100_000, unit)) == MAX_TOKENS


def test_rare_words_are_unknown_and_extra_ones_are_kept():
    vocabulary = Vocabulary.count([["up", "up", "down"]], extra=["site:a"])
    assert vocabulary.tokens == [*MARKS, "up", "site:a"]
    assert vocabulary.encode("Up down").tolist() == [END, 3, UNKNOWN]


@given(st.text() | st.sampled_from(MARKS))
def test_no_text_spells_a_mark(text):
    assert not set(split(text)) & set(MARKS)
