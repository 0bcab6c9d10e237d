import pytest

from core.commands.steering.company_names import parse_companies
from core.domain.company import Company
from models.errors import UserError

INTEL = Company("Intel", ("INTC",), ("Mobileye", "Intel Foundry"), ("senate intel",))


def parse_company(typed, watched):
    [company] = parse_companies(typed, watched)
    return company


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
    assert parse_company("intc ignore:", [INTEL]) == Company("Intel", ("INTC",), INTEL.other_names)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("ticker: X", "first"),
        ("-", "first"),
        ("Intel ignore: intel", "hide every"),
        ("A, B ignore: c", "one company"),
        ("x" * 99, "60"),
    ],
)
def test_a_bad_company_names_its_cause(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse_company(typed, [])


@pytest.mark.parametrize(
    ("typed", "headline", "name"),
    [
        ("Apple Inc.", "Apple falls", "Apple"),
        ("Tiffany & Co.", "Tiffany falls", "Tiffany"),
        ("Intel Corp (NASDAQ: INTC)", "INTC stock falls", "INTC"),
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


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Alphabet/Google", Company("Alphabet", (), ("Google",))),
        ("Meta / Facebook META", Company("Meta", ("META",), ("Facebook",))),
        ("Twitter/X", Company("Twitter", (), ("X",))),
        ("Block (Square)", Company("Block", (), ("Square",))),
        ("Alphabet (GOOGL, GOOG)", Company("Alphabet", ("GOOGL", "GOOG"))),
        ("Alphabet ticker: GOOGL, GOOG", Company("Alphabet", ("GOOGL", "GOOG"))),
        ("Alphabet tickers $googl and NASDAQ:GOOG", Company("Alphabet", ("GOOGL", "GOOG"))),
        ("Alphabet GOOGL GOOG", Company("Alphabet", ("GOOGL", "GOOG"))),
        ("Gap Inc. GPS", Company("Gap", ("GPS",))),
        ("Gap, Inc. (NYSE: GPS)", Company("Gap", ("GPS",))),
        ("Intel INTC", Company("Intel", ("INTC",))),
        ("Intel, INTC", Company("Intel", ("INTC",))),
        ("Intel - INTC", Company("Intel", ("INTC",))),
        ("Intel NASDAQ: INTC", Company("Intel", ("INTC",))),
        ("$INTC Intel", Company("Intel", ("INTC",))),
        ("tesla tsla", Company("tesla", ("TSLA",))),
        ("AT&T T", Company("AT&T", ("T",))),
        ("Berkshire Hathaway BRK.B", Company("Berkshire Hathaway", ("BRK.B",))),
        ("Toyota 7203.T", Company("Toyota", ("7203.T",))),
        ("Apple except apple pie", Company("Apple", ignored=("apple pie",))),
        ("Huawei ignore: entity list", Company("Huawei", ignored=("entity list",))),
        ('"Samsung SDI"', Company("Samsung SDI")),
        ('"Slash/Dot, and Co" SDC', Company("Slash/Dot, and Co", ("SDC",))),
        ("Siemens AG", Company("Siemens")),
    ],
)
def test_tickers_and_other_names_are_told_from_the_name(typed, expected):
    assert parse_company(typed, []) == expected


@pytest.mark.parametrize(
    "name",
    ["Mistral AI", "WELLS FARGO", "coca cola", "Novo Nordisk A/S", "Procter and Gamble", "Johnson & Johnson", "$INTC"],
)
def test_a_name_of_several_words_stays_whole(name):
    assert parse_company(name, []) == Company(name)


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("Target, Shell, Visa", ["Target", "Shell", "Visa"]),
        ("Target, Shell, and Visa", ["Target", "Shell", "Visa"]),
        ("Target and Marks and Spencer", ["Target", "Marks and Spencer"]),
        ("AMD NVDA INTC", ["AMD", "NVDA", "INTC"]),
        ("$AMD $F", ["$AMD", "$F"]),
        ("Nvidia (NVDA) & AMD", ["Nvidia", "AMD"]),
        ("Apple, Inc.; AMZN; apple", ["Apple", "AMZN"]),
        ("Intel (INTC), Nvidia NVDA, AMD", ["Intel", "Nvidia", "AMD"]),
    ],
)
def test_a_list_is_several_companies(typed, names):
    assert [company.name for company in parse_companies(typed, [])] == names
