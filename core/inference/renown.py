"""The reader weighs the same news less at a lesser-known company. To a desk that watches one, it is no less."""

from collections.abc import Sequence
from statistics import fmean
from weakref import WeakKeyDictionary

from core.domain.company import Company
from core.inference.serving import Models, scorer_item

MOST_ALLOWANCE = 0.2
USUAL_SPREAD = 0.06  # Household names differ by this much among themselves.

_HOUSEHOLD_NAMES = ("Microsoft", "Disney", "General Motors")
_BIG_NEWS = (
    "{} accepts a takeover offer from a rival",
    "{} warns on profit, and its shares tumble",
    "Regulators sue {} for fraud",
    "{} will shed a tenth of its staff",
    "{} replaces its boss",
)
_weights = WeakKeyDictionary[Models, dict[tuple[str, str], float]]()  # by the reader's identity and the name


def allowances(models: Models, companies: Sequence[Company]) -> dict[Company, float]:
    """Returns, for each company, the significance that its big news lacks beside a household name's."""
    usual = fmean(_weight(models, name) for name in _HOUSEHOLD_NAMES)
    weights = {each: max(_weight(models, name) for name in (each.name, *each.other_names)) for each in companies}
    return {each: min(max(usual - weight - USUAL_SPREAD, 0), MOST_ALLOWANCE) for each, weight in weights.items()}


def _weight(models: Models, name: str) -> float:
    known, key = _weights.setdefault(models, {}), (models.reader_identity(), name)
    if key not in known:
        items = [scorer_item(headline.format(name), "", "") for headline in _BIG_NEWS]
        known[key] = fmean(reading.significance for reading in models.read(items, [""] * len(items)))
    return known[key]
