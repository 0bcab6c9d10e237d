from dataclasses import replace

import numpy as np
import pytest

from models.titles.formatting import TitleStyle
from models.titles.words import jargon

PLAIN = TitleStyle(jargon(), {}, [], 0)


def typed(text, style=PLAIN, seam=None, topic=range(0), topic_text=""):
    words = text.split()
    signs = np.array([[float(at == seam)] for at in range(len(words))])
    return style.format(words, signs, np.random.default_rng(0), topic, topic_text)


@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("covid 19 eda with xgboost", "COVID-19 EDA with XGBoost"),
        ("a beginner s guide to t sne", "A Beginner's Guide to t-SNE"),
        ("don t overfit cnns", "Don't Overfit CNNs"),
        ("resnet50 baseline lb 0 912", "ResNet50 Baseline LB 0.912"),
        ("mnist 99 5 accuracy", "MNIST 99.5% Accuracy"),
        ("titanic top 3", "Titanic Top 3%"),
        ("top 10 movies 2019 2021", "Top 10 Movies 2019-2021"),
        ("1st place solution v2", "1st Place Solution v2"),
        ("what makes wine good", "What Makes Wine Good?"),
        ("how to tune models", "How to Tune Models"),
        ("a easy look at an dataset", "An Easy Look at a Dataset"),
        ("an lise de q dados", None),
    ],
)
def test_words_are_typed_as_people_do(words, title):
    assert typed(words) == title


def test_a_break_goes_at_the_seam_but_never_beside_a_connector_or_inside_a_term():
    style = replace(PLAIN, break_marks={" | ": 1.0}, break_weights=[20, -10])
    assert typed("iris eda k means", style, seam=2) == "Iris EDA | K-Means"
    assert typed("iris eda k means", style, seam=3) == "Iris EDA K-Means"
    assert typed("iris with k means", style, seam=2) == "Iris with K-Means"


def test_an_emoji_suits_the_title():
    style = replace(PLAIN, emoji_share=1)
    assert "🐧" in typed("x eda", style, topic=range(1), topic_text="penguins")
    assert typed("ram usage report", style) == "RAM Usage Report"
    assert typed("wine price report", style, topic=range(1), topic_text="socks") == "Socks Price Report"


@pytest.mark.parametrize(
    ("topic", "shown"),
    [
        ("penguins", "Penguins"),
        ("iPhone 1 2", "iPhone 1 2"),
        ("covid-19", "COVID-19"),
        ("c++", "C++"),
        ("k", "K"),
        ("LoRA fine-tuning", "LoRA Fine-Tuning"),
    ],
)
def test_a_topic_keeps_its_own_letters(topic, shown):
    assert typed("exploring x data", topic=range(1, 2), topic_text=topic) == f"Exploring {shown} Data"
