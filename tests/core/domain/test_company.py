import pytest

from core.domain.company import Company

INTEL = Company("Intel", ("INTC",), ("Mobileye", "Intel Foundry"), ("senate intel",))


@pytest.mark.parametrize(
    ("company", "headline", "name"),
    [
        (INTEL, "Intel's chairman resigns", "Intel"),
        (INTEL, "Why $intc fell", "$intc"),
        (INTEL, "INTC downgraded", "INTC"),
        (Company("Alphabet", ("GOOGL", "GOOG")), "$GOOG slips", "$GOOG"),
        (Company("Caterpillar", ("CAT",)), "CAT scan costs soar", "Caterpillar"),
        (Company("Caterpillar", ("CAT",)), "CAT raises its dividend", "CAT"),
        (Company("Marks and Spencer"), "Marks & Spencer shuts shops", "Marks & Spencer"),
        (INTEL, "Artificial intelligence booms", None),
        (INTEL, "Senate Intel committee meets", None),
        (INTEL, "Senate intel panel questions Intel", "Intel"),
        (Company("Ford", ("F",)), "The F word", None),
        (Company("AT&T"), "AT&T raises prices", "AT&T"),
        (Company("McDonald's"), "McDonald’s raises prices", "McDonald’s"),
        (Company("a.*"), "anything", None),
    ],
)
def test_a_name_matches_whole_and_outside_ignored_phrases(company, headline, name):
    assert company.named_in(headline) == name


@pytest.mark.parametrize(
    ("headline", "names"),
    [
        ("intel falls as Intel warns", "intel"),
        ("Mobileye lifts $INTC", "Mobileye / Intel / $INTC"),
        ("INTC opens a plant", "Intel / INTC"),
        ("Why I left INTC", "Intel / INTC"),
        ("Senate Intel committee meets", None),
    ],
)
def test_the_model_is_told_each_name_once_with_the_companys_own(headline, names):
    assert INTEL.names_for(headline) == names
