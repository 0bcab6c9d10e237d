"""Puts headlines' front-page chances into words, in the same way for chat and for the command line."""

from collections.abc import Mapping, Sequence

from core.domain.chat import Bold, Line
from core.domain.english import listed, quoted
from core.ranking.reasons import Fit
from models.frontpage.items import Item
from models.frontpage.scorer import Scorer
from models.language import is_english, is_gibberish

NOTABLE_EFFECT = 0.002
MOST_NAMED = 3
SMALLEST_LEAD = 0.005
LETTERS = "ABCDE"
DOUBT = "This does not read as an English headline, so the score means little."


def score_lines(scorer: Scorer, items: Sequence[Item], fits: Sequence[Fit | None] = ()) -> list[Line]:
    """Describes each wording and, of several, names the best. `fits` says how each suits a desk."""
    chances = scorer.chances(items)
    fits = fits or [None] * len(items)
    typical = f", against {scorer.usual_rate:.0%} for a typical {scorer.audience} submission."
    lines: list[Line] = []
    # A wording that is no English headline cannot win.
    chance_by_letter, percentile_by_letter = {}, {}
    for letter, item, chance, fit in zip(LETTERS, items, chances, fits, strict=False):
        title = quoted(item.headline) + (f" ({item.domain})" if item.domain else "")
        lines.append([Bold(f"{letter}: "), title] if len(items) > 1 else [title])
        if fit:
            lines.append(_fit_line(fit))
        lines.append(["Front-page chance: ", Bold(f"{chance:.0%}"), typical])
        if is_doubtful(item.headline):
            lines.append([DOUBT])
            continue
        lines += _evidence_lines(scorer, item)
        chance_by_letter[letter] = chance
        if fit and fit.percentile is not None:
            percentile_by_letter[letter] = fit.percentile

    if len(items) > 1 and chance_by_letter:
        verdict = f"Best front-page chance: {_leader(chance_by_letter)}."
        if percentile_by_letter.keys() == chance_by_letter.keys():
            verdict = f"Best for this desk: {_leader(percentile_by_letter)}. {verdict}"
        lines.append([Bold(verdict)])
    return lines


def is_doubtful(headline: str) -> bool:
    return is_gibberish(headline) or not is_english(headline)


def _evidence_lines(scorer: Scorer, item: Item) -> list[Line]:
    evidence = [each for each in scorer.explain(item) if abs(each.effect) >= NOTABLE_EFFECT]
    lines: list[Line] = []
    for verb, sign in (("Lifted", 1), ("Lowered", -1)):
        moved = [each for each in evidence if each.effect * sign > 0][:MOST_NAMED]
        if moved:
            words = [f"{quoted(each.text, 40)} ({100 * each.effect:+.1f} points)" for each in moved]
            lines.append([f"{verb} by {listed(words)}."])
    return lines or [["No single word moved it much."]]


def _fit_line(fit: Fit) -> Line:
    if fit.chance is not None:
        return ["This desk: ", Bold(f"{fit.chance:.0%}"), f" likely to be liked; {fit.reason}."]
    if fit.percentile is not None:
        return ["This desk: ranks above ", Bold(f"{fit.percentile:.0%}"), f" of its recent stories; {fit.reason}."]
    return [f"This desk: {fit.reason}."]


def _leader(by_letter: Mapping[str, float]) -> str:
    best, *others = sorted(by_letter, key=by_letter.__getitem__, reverse=True)
    if others and by_letter[best] - by_letter[others[0]] < SMALLEST_LEAD:
        return "too close to call"
    return best
