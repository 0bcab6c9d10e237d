"""Reads the numbers in a text, so that $69bn agrees with $68.7 billion and 3.12 does not agree with 3.13."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

DIGITS = r"\d+(?:,\d{3}(?!\d))*(?:\.\d+)*"
UNITS = r"%|(?i:percent|per cent|pct|thousand|million|billion|trillion|mln|bln|trln|bn|mn|tn)\b"

_SHARES = ("%", "percent", "per cent", "pct")
_SCALES = {
    **dict.fromkeys(["k", "thousand"], 1e3),
    **dict.fromkeys(["m", "mn", "mln", "million"], 1e6),
    **dict.fromkeys(["b", "bn", "bln", "billion"], 1e9),
    **dict.fromkeys(["t", "tn", "trln", "trillion"], 1e12),
}
_ROUNDING = 0.025  # Outlets round an amount by no more than this share of it.


@dataclass(frozen=True, slots=True)
class Figure:
    text: str  # equal for 1.20 and 1.20.0, and for 5bn and 5 billion
    kind: Literal["number", "share", "year"] = "number"  # 11,000 jobs may well be 13% of the staff.
    amount: float = 0.0  # of something that outlets round: a sum, a share or a large count
    step: float = 0.0  # the worth of its last digit that is not a zero

    @property
    def term(self) -> str:
        """Is equal for most figures that agree."""
        return f"{self.amount:.1e}" if self.amount else self.text

    def agrees_with(self, other: "Figure") -> bool:
        if self.text == other.text:
            return True
        if not (self.amount and other.amount) or self.step == other.step:
            return False
        gap = abs(self.amount - other.amount)
        return gap <= max(self.step, other.step) / 2 and gap <= _ROUNDING * max(self.amount, other.amount)


@lru_cache(maxsize=4096)
def read_figure(digits: str, unit: str) -> Figure:
    number, unit = digits.replace(",", "")[:40], unit.lower()
    if number.count(".") < 2 and (unit in _SHARES or unit in _SCALES or "," in digits):
        whole, _, decimals = number.partition(".")
        scale = _SCALES.get(unit, 1.0)
        step = 10.0 ** (-len(decimals) or len(whole) - len(whole.rstrip("0")))
        amount = float(number) * scale
        return Figure(f"{amount:.12g}", "share" if unit in _SHARES else "number", amount, step * scale)
    if re.fullmatch(r"(?:19|20)\d\d", number + unit):
        return Figure(number, "year")
    letter = unit if len(unit) == 1 and unit not in "xs" else ""  # GPT-4o is not GPT-4, but 4th is 4.
    return Figure((re.sub(r"(?:\.0+)+$", "", number).lstrip("0") or "0") + letter)
