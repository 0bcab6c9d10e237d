import pytest
from hypothesis import given
from hypothesis import strategies as st
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from models.language import _detector, is_english, is_gibberish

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


@pytest.mark.parametrize(
    "text", ["Vláda schválila zvýšenie", "Chính phủ tăng lương", "Ölçü değişti, l’été", "Rząd's ĄŻ őű șț"]
)
def test_the_smaller_detector_scores_latin_letters_as_the_whole_one_does(text, whole_detector):
    spelled = f" {text.replace(',', '')} "
    whole = dict(whole_detector.rank(spelled))
    assert {language: pytest.approx(whole[language]) for language in _detector().labels} == dict(
        _detector().rank(spelled)
    )


@pytest.fixture(scope="module")
def whole_detector():
    return LanguageIdentifier.from_model_file(MODEL_FILE)


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gets_an_answer(text):
    assert {is_english(text), is_gibberish(text)} <= {True, False}
