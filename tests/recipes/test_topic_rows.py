import pytest

from recipes.titles.topic_rows import unseen


@pytest.mark.parametrize(
    ("topic", "row"),
    [
        ("The Hague", "hague"),
        ("k-means", "K means"),
        ("Ohm’s law", "ohms law"),
        ("cities", "city"),
        ("horse", "horses"),
        ("glasses", "glass"),
        ("movie", "movies"),
        ("snowmen", "snowman"),
        ("crêpes", "crepe"),
    ],
)
def test_a_topic_that_differs_from_a_row_only_in_form_is_left_out(topic, row):
    assert unseen([topic], [row]) == []


def test_other_topics_are_kept_once_and_in_order():
    assert unseen(["tide tables", "tides", "tidal power", "Tide Table"], ["tide"]) == ["tide tables", "tidal power"]
