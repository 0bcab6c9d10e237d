import pytest

from core.domain.bylines import split_byline
from core.domain.phrases import author_key


@pytest.mark.parametrize("separator", ["; ", ";", " and ", " & ", ", and ", "; and ", "|", "\n"])
@pytest.mark.parametrize(
    "names",
    [
        ["Okafor, Ngozi", "Berg, Tor"],
        ["van der Wal, Jan Piet", "Ruiz Soto, Ana M.", "Ito, K."],
        ["Hale, Sam, Jr.", "Ito, Ken"],
        ["Ngozi Okafor", "Tor Berg", "Sam Hale, Jr."],
    ],
)
def test_names_come_apart_whole(names, separator):
    assert split_byline(separator.join(names)) == names


@pytest.mark.parametrize(
    ("byline", "count"),
    [("", 0), ("Berg, Tor", 1), ("Barnes & Noble", 1), ("Tor Berg,Ken Ito", 2), ("Tor, Ken and Ngozi", 3)],
)
def test_a_comma_parts_names_only_in_a_list(byline, count):
    assert len(split_byline(byline)) == count


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("Berg, Tor", "tor berg"),
        ("Ruiz Soto, Ána M.", "Ana Ruiz Soto"),
        ("Hale, Sam, Jr.", "Sam Hale Jr"),
        ("Sam Hale, Jr.", "Sam Hale Jr"),
        ("Acme, Inc.", "Acme Inc"),
    ],
)
def test_a_name_is_the_same_with_its_surname_first(written, typed):
    assert author_key(written) == author_key(typed)
