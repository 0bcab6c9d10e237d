import pytest

from core.domain.company import Company, parse_company
from models.errors import UserError

INTEL = Company("Intel", "INTC", ("Mobileye", "Intel Foundry"), ("senate intel",))


@pytest.mark.parametrize(
    "typed",
    [
        "Intel ticker: INTC also: Mobileye, Intel Foundry ignore: senate intel",
        'Intel (INTC), ignore="senate intel", aka=Mobileye, Intel Foundry',
        "Intel, Inc. ticker INTC also Mobileye, Intel Foundry ignore senate intel",
        "Intel $intc --also Mobileye,Intel Foundry --ignore “senate intel”",
    ],
)
def test_a_company_is_read_as_people_type_it(typed):
    assert parse_company(typed, []) == INTEL


def test_watching_again_changes_only_what_is_given():
    assert parse_company("intc ignore:", [INTEL]) == Company("Intel", "INTC", INTEL.other_names)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("ticker: X", "first"),
        ("-", "first"),
        ("A and B", "quotation marks"),
        ("A, Inc., B", "one company"),
        ("Intel ignore: intel", "hide every"),
        ("A, B", "one company"),
        ("x" * 99, "60"),
    ],
)
def test_a_bad_company_names_its_cause(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse_company(typed, [])


@pytest.mark.parametrize(
    ("company", "headline", "name"),
    [
        (INTEL, "Intel's chairman resigns", "Intel"),
        (INTEL, "Why $intc fell", "$intc"),
        (INTEL, "INTC downgraded", "INTC"),
        (INTEL, "Artificial intelligence booms", None),
        (INTEL, "Senate Intel committee meets", None),
        (INTEL, "Senate intel panel questions Intel", "Intel"),
        (Company("Ford", "F"), "The F word", None),
        (Company("AT&T"), "AT&T raises prices", "AT&T"),
        (Company("McDonald's"), "McDonald’s raises prices", "McDonald’s"),
        (Company("a.*"), "anything", None),
    ],
)
def test_a_name_matches_whole_and_outside_ignored_phrases(company, headline, name):
    assert company.named_in(headline) == name


@pytest.mark.parametrize(
    ("typed", "headline", "name"),
    [
        ("Apple Inc.", "Apple falls", "Apple"),
        ("Tiffany & Co.", "Tiffany falls", "Tiffany"),
        ("Intel Corp (NASDAQ: INTC)", "INTC falls", "INTC"),
        ("Nestle", "Why Nestlé fell", "Nestlé"),
        ("L’Oréal", "L'Oreal falls", "L'Oreal"),
        ('"News Corp"', "Bad news for News Corp", "News Corp"),
        ("News Corp", "Good news for cats", None),
    ],
)
def test_a_name_matches_however_formally_it_was_typed(typed, headline, name):
    assert parse_company(typed, []).named_in(headline) == name


@pytest.mark.parametrize("typed", ['"a b" "c d"', "a b; c d", "'a b', 'c d'", "a b ignore: c d"])
def test_phrases_are_told_apart(typed):
    assert parse_company(f"Intel ignore: {typed}", []).ignored == ("a b", "c d")
