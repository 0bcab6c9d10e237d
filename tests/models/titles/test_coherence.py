import numpy as np

from models.titles.coherence import WordPairs

RED, WHITE, WINE, QUALITY, TITANIC, SURVIVAL, TEA, MILK, BEER = range(3, 12)
PAIRS = WordPairs.count([[RED, WINE, QUALITY], [WHITE, WINE], [TITANIC, SURVIVAL], [QUALITY, SURVIVAL]])


def test_neighbours_have_an_order_and_companions_have_none():
    assert PAIRS.adjacent([RED, WINE, RED], [WINE, RED, QUALITY]).tolist() == [True, False, False]
    assert PAIRS.together([RED, QUALITY, RED], [QUALITY, RED, WHITE]).tolist() == [True, True, False]


def test_a_title_spliced_from_two_is_less_coherent():
    assert PAIRS.coherence(np.array([[RED, WINE, QUALITY]])) == 2
    assert PAIRS.coherence(np.array([[RED, WINE, QUALITY, SURVIVAL]])) == 1 + 4 / 6


def test_a_frame_must_suit_more_than_one_stand_in():
    drinks = np.array([[RED, drink, QUALITY] for drink in (WINE, TEA, MILK, BEER)])
    assert PAIRS.coherence(drinks) < PAIRS.coherence(drinks[:1])


def test_without_pairs_every_title_is_alike():
    assert WordPairs.count([]).coherence(np.array([[RED, WINE, QUALITY]])) == 0
