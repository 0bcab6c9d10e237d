"""What moved a headline's front-page chance, in words."""

from typing import TYPE_CHECKING

from core.domain.english import listed, quoted
from models.frontpage.items import Item

if TYPE_CHECKING:
    from models.frontpage.scorer import Scorer

NOTABLE_EFFECT = 0.002
MOST_NAMED = 3


def evidence_lines(scorer: "Scorer", item: Item) -> list[str]:
    evidence = [each for each in scorer.explain(item) if abs(each.effect) >= NOTABLE_EFFECT]
    lines = []
    for verb, sign in (("Lifted", 1), ("Lowered", -1)):
        moved = [f"{quoted(e.text, 40)} ({100 * e.effect:+.1f} points)" for e in evidence if e.effect * sign > 0]
        if moved:
            lines.append(f"{verb} by {listed(moved[:MOST_NAMED])}.")
    return lines or ["No single word moved it much."]
