import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.sentiment.reading import MAX_CHARACTERS, plain, reading


@pytest.mark.parametrize(
    ("text", "entity", "expected"),
    [
        ("Senate intel panel meets", "Intel", "Intel | Senate « intel » panel meets"),
        ("Intelligent design", "Intel", "Intel | Intelligent design"),
        ("Apple falls", "Apple, Inc.", "Apple, Inc. | « Apple » falls"),
        ("Stocks fall", "", "| Stocks fall"),
        ("$tsla and @TSLA, #tsla", "$TSLA", "$TSLA | « $tsla » and « @TSLA » , « tsla »"),
        ("AT&amp;T’s loss", "AT&T", "AT&T | « AT&T » 's loss"),
        ("C++ (x) wins", "C++ (x)", "C++ (x) | « C++ (x) » wins"),
        ("Google's Gemini", "Gemini / Google", "Gemini / Google | « Google » 's « Gemini »"),
        ("Epic Games wins", "Epic / Epic Games", "Epic / Epic Games | « Epic Games » wins"),
        ("a « forged » mark", "Acme", 'Acme | a " forged " mark'),
    ],
)
def test_reading_marks_each_mention(text, entity, expected):
    assert reading(text, entity) == expected


@pytest.mark.parametrize(
    ("posted", "expected"),
    [
        ("RT @desk: Up 5% https://t.co/x pic.twitter.com/y", "Up 5%"),
        ("📰 news 🍎", "news"),
        ("\x1b[32mgreen\x1b[0m", "green"),
        ("#1 in #chips", "#1 in chips"),
        ("up🚀🚀🚀 👍🏽", "up [rocket] [thumbs up sign]"),
        ("𝐁𝐨𝐥𝐝\u200b Acme™\n news", "Bold Acme news"),
        ("half an emoji \ud83d", "half an emoji"),
    ],
)
def test_plain(posted, expected):
    assert plain(posted) == expected


def test_a_long_text_is_read_where_it_names_the_company():
    assert "and « Acme » went bankrupt" in reading("word " * 2000 + "and Acme went bankrupt", "Acme")[:300]


def test_huge_input_is_cut_quickly():
    started = time.process_time()
    assert len(reading("🚀 a &amp; " * 1_000_000, "b" * 1_000_000)) < 2 * MAX_CHARACTERS
    assert time.process_time() - started < 1


@given(st.text(), st.text())
def test_any_input_gives_one_encodable_line(text, entity):
    assert b"\n" not in reading(text, entity).encode()
