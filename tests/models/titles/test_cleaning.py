import pytest

from models.titles.cleaning import clean_titles
from models.titles.words import Title, stutters, title_words


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("kernel678hggy", "auto-named"),
        ("notebook3fa91c20d7", "auto-named"),
        ("Starter: Iris Species 4f0b1c2e-7", "auto-named"),
        ("Untitled12", "auto-named"),
        ("🔥🔥", "auto-named"),
        ("Análisis de los datos de ventas para principiantes", "not English"),
        ("Анализ данных о продажах", "not English"),
        ("this fucking model", "offensive"),
        ("word " * 40, "too long"),
    ],
)
def test_dropped(text, reason):
    cleaned = clean_titles([Title(text)])
    assert (cleaned.words, cleaned.dropped) == ([], {reason: 1})


@pytest.mark.parametrize("text", ["Kernel PCA on faces", "ResNet50 baseline LB 0.91", "Scunthorpe analysis"])
def test_kept(text):
    assert clean_titles([Title(text)]).words == [title_words(text)]


def test_of_forks_and_copies_the_most_voted_stays():
    cleaned = clean_titles([Title("titanic eda", 1), Title("Fork of Fork of Titanic: EDA", 9)])
    assert (cleaned.titles, cleaned.dropped) == ([Title("Titanic: EDA", 9)], {"repeated": 1})


def test_misspellings_are_corrected_and_jargon_is_not():
    common = [Title(f"network regression and detection, part {number}") for number in range(9)]
    cleaned = clean_titles([*common, Title("Regresion with xgboost, eda, networkx and detectron")])
    assert cleaned.words[-1] == ["regression", "with", "xgboost", "eda", "networkx", "and", "detectron"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("eda and eda", True),
        ("cats with with dogs", True),
        ("predict prediction", True),
        ("model of models", True),
        ("step by step guide", False),
        ("state of the art of cooking", False),
    ],
)
def test_stutters(text, expected):
    assert stutters(text.split()) is expected
