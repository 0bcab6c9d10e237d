"""Whether two headlines report one event."""

import re
from enum import Enum

from core.stories import Story

MIN_COSINE = 0.88


class Verdict(Enum):
    APART = 0
    COMPATIBLE = 1
    SAME = 2


def wording_key(headline: str) -> str:
    return " ".join(re.findall(r"\w+", headline.casefold()))


def compare(a: Story, b: Story) -> Verdict:
    one, other = wording_key(a.headline), wording_key(b.headline)
    if one == other:
        return Verdict.SAME if len(one) > 15 else Verdict.APART
    close = a.english and b.english and float(a.vector @ b.vector) > MIN_COSINE
    return Verdict.SAME if close and re.findall(r"\d+", one) == re.findall(r"\d+", other) else Verdict.APART


def reworded(a: Story, b: Story) -> bool:
    one, other = set(wording_key(a.headline).split()), set(wording_key(b.headline).split())
    return 2 * len(one & other) >= min(len(one), len(other)) or float(a.vector @ b.vector) > 0.6
