"""Puts what the models make of headlines into words, in the same way for chat and for the command line."""

from collections.abc import Mapping, Sequence
from statistics import median

from core.domain.chat import Bold, Line
from core.domain.english import listed, quoted
from core.ranking.reasons import UNRELATED, Fit
from models.frontpage.headlines import are_headlines
from models.frontpage.items import Item
from models.frontpage.outcomes import log_odds
from models.frontpage.scorer import Scorer
from models.language import is_english
from models.reader.labels import MAJOR_NEWS, SOLID_NEWS, size_of
from models.summary.sentences import FUNCTION_WORDS

LETTERS = "ABCDE"
MOST_NAMED = 2
NOTABLE_EFFECT = 0.04  # of chance, which is more than most changes of wording do
CLEAR_ODDS = 0.5  # Below this gap in log-odds, the leader of two real titles for one link won only 54% of the time.
CLEAR_FIT = 0.05  # of the desk's recent stories
MOST_TERSE_WORDS = 4  # The reader underrates about half of the great news that is told in so few.
NO_HEADLINE = "This does not read as a headline, so it gets no score. Try a story's title, or its link."
NOT_ENGLISH = "This does not read as English, so the score means little."


def score_lines(
    scorer: Scorer,
    items: Sequence[Item],
    summaries: Sequence[str],
    significances: Sequence[float],
    fits: Sequence[Fit | None] = (),
) -> list[Line]:
    """Describes each wording and, of several, names the best. `fits` says how each suits a desk."""
    chances, accepted = scorer.chances(items), are_headlines([item.headline for item in items])
    sizes = map(_size, items, summaries, significances)
    wordings = zip(LETTERS, items, accepted, sizes, fits or [None] * len(items), chances, strict=False)
    lines: list[Line] = []
    # Only English headlines enter the comparison.
    odds_by_letter, percentile_by_letter = {}, {}
    for letter, item, is_headline, size, fit, chance in wordings:
        title = quoted(item.headline) + (f" ({item.domain})" if item.domain else "")
        lines.append([Bold(f"{letter}: "), title] if len(items) > 1 else [title])
        fit_lines = [_fit_line(fit)] if fit else []
        if not is_headline:
            lines.append([NO_HEADLINE])
        elif not is_english(item.headline):
            lines += [*fit_lines, _chance_line(scorer, chance), [NOT_ENGLISH]]
        else:
            lines += [["Size: ", Bold(size), "."], *fit_lines]
            lines.append([*_chance_line(scorer, chance), _evidence(scorer, item)])
            odds_by_letter[letter] = float(log_odds(chance))
            if fit and fit.percentile is not None:
                percentile_by_letter[letter] = fit.percentile

    if len(items) > 1 and odds_by_letter:
        verdict = f"Best front-page chance: {_leader(odds_by_letter, CLEAR_ODDS)}."
        related = any(fit and fit.reason != UNRELATED for fit in fits)
        if related and percentile_by_letter.keys() == odds_by_letter.keys():
            verdict = f"Best for this desk: {_leader(percentile_by_letter, CLEAR_FIT)}. {verdict}"
        lines.append([Bold(verdict)])
    return lines


def _size(item: Item, summary: str, significance: float) -> str:
    """On a terse text the reader errs low and not high, so its figure is only a lower bound."""
    if significance >= MAJOR_NEWS or len(f"{item.headline} {summary}".split()) > MOST_TERSE_WORDS:
        return size_of(significance)
    return f"at least {size_of(significance)}" if significance >= SOLID_NEWS else "too few words to tell"


def _fit_line(fit: Fit) -> Line:
    if fit.chance is not None:
        return ["This desk: ", Bold(f"{fit.chance:.0%}"), f" likely to be liked; {fit.reason}."]
    # Among the stories that no like or interest touches, a high rank is noise, and would contradict its reason.
    if fit.percentile is not None and (fit.reason != UNRELATED or fit.percentile <= 0.5):
        return ["This desk: ranks above ", Bold(f"{fit.percentile:.0%}"), f" of its recent stories; {fit.reason}."]
    return [f"This desk: {fit.reason}."]


def _chance_line(scorer: Scorer, chance: float) -> Line:
    typical = f", against {scorer.usual_rate:.0%} for a typical {scorer.audience} submission."
    return ["Front-page chance: ", Bold(f"{chance:.0%}"), typical]


def _evidence(scorer: Scorer, item: Item) -> str:
    """Names the words that moved the chance, or gives nothing if none did.

    Any removal shortens a headline, so a word must stand out from the rest. Removing a function word breaks it.
    """
    evidence = scorer.explain(item, FUNCTION_WORDS)
    of_words = [each.effect for each in evidence if each.kind == "word"]
    usual = median(of_words) if len(of_words) > 2 else 0.0
    text = ""
    for verb, sign in (("Lifted", 1), ("Lowered", -1)):
        least = NOTABLE_EFFECT + max(0.0, usual * sign)
        moved = [each for each in evidence if each.effect * sign >= (least if each.kind == "word" else NOTABLE_EFFECT)]
        if moved:
            text += f" {verb} by {listed([quoted(each.text, 40) for each in moved[:MOST_NAMED]])}."
    return text


def _leader(by_letter: Mapping[str, float], clear_lead: float) -> str:
    best = max(by_letter.values())
    close = [letter for letter, figure in by_letter.items() if best - figure < clear_lead]
    if len(close) == 1:
        return close[0]
    return "too close to call" + (f" between {listed(close)}" if len(close) < len(by_letter) else "")
