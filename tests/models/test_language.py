import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.language import is_english, is_gibberish

ENGLISH = [
    "SQLite 3.45",
    "$TSLA 🚀",
    "Show HN: zx",
    "xkcd: Dependency",
    "nftables vs iptables",
    "HTTPS",
    "Nestlé names new CEO",
    "Gödel, Escher, Bach",
    "Why 日本 still uses fax machines",
    "The λ-calculus in 100 lines",
    "FED HOLDS RATES STEADY",
    "Petrobras, Vale drag Bovespa lower",
    "titanic eda xgboost lgbm",
    "A history of the QWERTY keyboard",
    "1984",
]
OTHER = [
    "Bahn streikt ab Montag",
    "Regierung beschließt höhere Renten",
    "Vláda schválila zvýšenie dôchodkov",
    "El banco central sube los tipos de interés",
    "La grève continue à Paris",
    "苹果发布 iPhone 15 Pro Max",
    "地震",
    "Вышел Linux 6.8",
    "新しいモデルを公開",
]


@pytest.mark.parametrize("text", ENGLISH)
def test_terse_english_is_english(text):
    assert is_english(text)
    assert not is_gibberish(text)


@pytest.mark.parametrize("text", OTHER)
def test_other_languages_are_neither_english_nor_gibberish(text):
    assert not is_english(text)
    assert not is_gibberish(text)


@pytest.mark.parametrize("text", ["asdfghjkl", "asdf qwer zxcv", "sdkjfh skdjfh wer", "aaaaaaa", "jkl;jkl;", "?!?!"])
def test_mashing(text):
    assert is_gibberish(text)


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gets_an_answer(text):
    assert {is_english(text), is_gibberish(text)} <= {True, False}
