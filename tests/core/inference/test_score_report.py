from types import SimpleNamespace

import pytest

from bot.markup import text_of
from core.inference.score_report import NO_HEADLINE, score_lines
from core.ranking.reasons import UNRELATED, Fit
from models.frontpage.items import Item
from models.frontpage.scorer import Attribution

A, B, C = "Acme recalls its electric vans", "Acme halts sales of electric vans", "Regulator opens an inquiry into Acme"
CHAT = "ok thanks, see you all tomorrow then"


def reply(chances, significance=0.3, fits=(), evidence=(), summary=""):
    scorer = SimpleNamespace(
        chances=lambda _: list(chances.values()),
        explain=lambda _, untried: [each for each in evidence if each.text.lower() not in untried],
        usual_rate=0.1,
        audience="Gazette",
    )
    items = [Item(headline) for headline in chances]
    lines = score_lines(scorer, items, [summary] * len(items), [significance] * len(items), fits)
    return ["".join(map(text_of, line)) for line in lines]


def test_the_size_and_the_fit_lead_and_only_words_that_moved_the_chance_are_named():
    evidence = [Attribution("recalls", 0.06), Attribution("Acme", -0.04), Attribution("vans", 0.005)]
    assert reply({A: 0.3}, 0.8, [Fit(0.9, "like your interest in cars", None)], evidence) == [
        f"“{A}”",
        "Size: major news.",
        "This desk: ranks above 90% of its recent stories; like your interest in cars.",
        "Front-page chance: 30%, against 10% for a typical Gazette submission. Lifted by “recalls”. Lowered by “Acme”.",
    ]


@pytest.mark.parametrize(
    ("headline", "summary", "significance", "size"),
    [
        ("Emperor abdicates", "", 0.3, "too few words to tell"),
        ("Japan raises interest rates", "", 0.3, "too few words to tell"),
        ("Japan raises interest rates", "", 0.5, "at least solid news"),
        ("Japan raises interest rates", "", 0.8, "major news"),
        ("Japan raises interest rates again", "", 0.3, "minor news"),
        ("Emperor abdicates", "The club's mascot hands over his costume.", 0.3, "minor news"),
    ],
)
def test_a_terse_headline_is_never_called_minor(headline, summary, significance, size):
    assert reply({headline: 0.1}, significance, summary=summary)[1] == f"Size: {size}."


def test_neither_a_function_word_nor_what_any_removal_does_is_evidence():
    effects = {"Its": -0.2, "vans": -0.09, "Acme": -0.05, "recalls": -0.04, "electric": -0.04}
    evidence = [Attribution(*each) for each in effects.items()]
    assert reply({A: 0.3}, evidence=evidence)[-1].endswith("submission. Lowered by “vans”.")


def test_what_is_no_headline_gets_no_number_and_never_wins():
    fits = [Fit(0.99, "liked", None), Fit(0.1, "unlike the rest", None)]
    lines = reply({CHAT: 0.9, A: 0.1}, fits=fits)
    assert lines[:3] == [f"A: “{CHAT}”", NO_HEADLINE, f"B: “{A}”"]
    assert lines[-1] == "Best for this desk: B. Best front-page chance: B."


def test_stories_that_no_like_touches_are_not_ranked_for_the_desk():
    lines = reply({A: 0.1, B: 0.3}, fits=[Fit(0.8, UNRELATED, None), Fit(0.4, UNRELATED, None)])
    assert lines[2] == f"This desk: {UNRELATED}."
    assert lines[-1] == "Best front-page chance: B."


@pytest.mark.parametrize(
    ("chances", "verdict"),
    [
        ({A: 0.10, B: 0.30}, "B"),
        ({A: 0.20, B: 0.22}, "too close to call"),
        ({A: 0.20, B: 0.05, C: 0.22}, "too close to call between A and C"),
    ],
)
def test_only_a_clear_lead_is_called(chances, verdict):
    assert reply(chances)[-1] == f"Best front-page chance: {verdict}."
