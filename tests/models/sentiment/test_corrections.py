from dataclasses import replace
from functools import cache

from models.sentiment.corrections import fit_corrections
from models.sentiment.head import Head
from tests.support.sentiment import shipped_judge

# This desk follows the bank, and the model cannot know that it has no interest in the airline.
AIRLINE = [
    "Virgin cancels flights as pilots strike",
    "Virgin orders twenty new Airbus jets",
    "Virgin adds flights from London to Boston",
    "Virgin passengers stranded at the airport",
    "Virgin raises air fares as jet fuel soars",
    "Virgin wins best airline award",
    "Virgin hires 400 cabin crew for summer flights",
    "Virgin drops its flights to Hong Kong",
    "Virgin grounds planes over engine fault",
    "Virgin flights are fuller than ever",
]
BANK = ["Virgin lifts its savings rate", "Virgin's mortgage lending falls", "Virgin to close bank branches"]
CORRECTIONS = [(text, "Virgin", "off-topic") for text in AIRLINE]
STANDING = [(text, "Virgin", label) for text, label in zip(BANK, ["positive", "negative", "negative"], strict=True)]
NEW_FLIGHT = ("Virgin delays flights after a shortage of pilots", "virgin")


@cache
def fitted():
    return fit_corrections(shipped_judge(), CORRECTIONS, None, STANDING)


def labels(pairs, head):
    return [judgement.label for judgement in shipped_judge().judge(pairs, head)]


def test_corrections_carry_over_to_like_texts_only():
    pairs = [NEW_FLIGHT, ("Virgin's bank profit rises on mortgage demand", "Virgin")]
    assert labels(pairs, None) == ["negative", "positive"]
    assert labels(pairs, Head.from_bytes(fitted().to_bytes())) == ["off-topic", "positive"]


def test_other_companies_are_untouched():
    pairs = [("Delta cancels flights as pilots strike", "Delta"), (AIRLINE[0], "")]
    assert shipped_judge().judge(pairs, fitted()) == shipped_judge().judge(pairs)


def test_a_head_of_another_model_is_ignored_and_replaced():
    stale = replace(fitted(), model="another")
    assert labels([NEW_FLIGHT], stale) == ["negative"]
    assert fit_corrections(shipped_judge(), CORRECTIONS, stale).model == shipped_judge().identity


def test_the_champion_stays_when_nothing_is_new():
    assert fit_corrections(shipped_judge(), CORRECTIONS, fitted(), STANDING) is None


def test_a_few_new_corrections_can_unseat_a_champion():
    trains = ["Virgin trains run late on the west coast line", "Virgin loses rail franchise", "Virgin rail fares rise"]
    more = CORRECTIONS + [(f"{text}{end}", "Virgin", "neutral") for end in ("", " again") for text in trains]
    challenger = fit_corrections(shipped_judge(), more, fitted())
    pairs = [("Virgin trains are delayed on the rail line", "Virgin")]
    before, after = (shipped_judge().judge(pairs, head)[0].scores["neutral"] for head in (fitted(), challenger))
    assert challenger and after > before + 0.1


def test_a_challenger_that_fails_on_the_newest_corrections_is_refused_unless_the_model_is_new():
    newest = [
        (text, "Virgin", label) for text, label in zip(AIRLINE[7:], ["negative", "negative", "positive"], strict=True)
    ]
    assert fit_corrections(shipped_judge(), CORRECTIONS[:7] + newest, None) is None
    assert fit_corrections(shipped_judge(), CORRECTIONS[:7] + newest, replace(fitted(), model="another"))


def test_too_few_corrections_fit_nothing_however_often_repeated():
    assert fit_corrections(shipped_judge(), CORRECTIONS[:3] * 5, None) is None


def test_damaged_bytes_are_no_head():
    assert Head.from_bytes(fitted().to_bytes()[:-9]) is None


def test_labels_that_the_head_got_right_do_not_undo_it():
    shown = [(f"{text} this week", "Virgin", "off-topic") for text in AIRLINE]
    head = fit_corrections(shipped_judge(), CORRECTIONS, fitted(), STANDING + shown) or fitted()
    assert labels([NEW_FLIGHT, *(row[:2] for row in shown)], head) == ["off-topic"] * 11


def test_standing_labels_count_whatever_the_case_of_the_name():
    lowered = [(text, name.lower(), label) for text, name, label in CORRECTIONS]
    assert len(fit_corrections(shipped_judge(), lowered, None, STANDING).coefficients) == len(AIRLINE + BANK)
