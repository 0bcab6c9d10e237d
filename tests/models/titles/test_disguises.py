import pytest

from models.titles.disguises import has_other_script, is_offensive, readings


@pytest.mark.parametrize("text", ["sh1t", "f u c k", "you.shit", "ＦＵＣＫ", "fúck", "shit_happens", "shiiiit"])
def test_disguised_words_offend(text):
    assert is_offensive(text)


@pytest.mark.parametrize("text", ["cocktail analysis", "breast cancer", "class assignment", "Moby Dick", "who're"])
def test_plain_subjects_do_not(text):
    assert not is_offensive(text)


@pytest.mark.parametrize(
    "text",
    [
        "OTTERS",
        "0tt3rs",
        "o t t e r s",
        "o.t.t.e.r.s",
        "ᴏᴛᴛᴇʀs",
        "𝐨𝐭𝐭𝐞𝐫𝐬",
        "🅾🆃🆃🅴🆁🆂",
        "øttérs",
        "ot\u200bters",
        "otttters",
    ],
)
def test_a_disguised_word_is_read_plainly(text):
    assert "otters" in readings(text)


@pytest.mark.parametrize("text", ["resnet50", "llama 70b", "2024", "otters!"])
def test_real_digits_and_marks_are_no_disguise(text):
    assert readings(text) == [text]


def test_an_emoji_is_read_as_its_name():
    assert readings("🐧 facts") == ["penguin facts"]


@pytest.mark.parametrize(("text", "other"), [("東京", True), ("\u043etters", True), ("Łódź", False), ("β-VAE", False)])
def test_other_scripts_are_noticed(text, other):
    assert has_other_script(text) is other
