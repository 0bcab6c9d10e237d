"""`/score` says how a headline fits a desk, and gives its front-page chance."""

from collections.abc import Sequence

from core.commands.arguments import given_page
from core.commands.call import Call
from core.commands.command import ChatCommand
from core.domain.chat import Bold, Line, Message
from core.domain.command_spec import Option
from core.domain.english import quoted
from core.inference.drafts import Draft, read_drafts
from core.inference.explanation import evidence_lines
from core.inference.serving import scorer_item
from core.ranking.reasons import Fit, fit_of
from core.ranking.scores import Taste
from core.sources.types import Entry, Page
from models.errors import UserError
from models.language import is_english, is_gibberish

MOST_WORDINGS = 5


SCORE = ChatCommand(
    "score",
    "How a headline fits this desk, and its front-page chance",
    Option("headline", "A headline or a link; put || between wordings to compare them"),
)


@SCORE.form("<headline or link>", "Scores it, or compares wordings with || between", example="Rust 2.0 is out")
async def score(call: Call, text: str) -> Message:
    wordings = [part.strip() for part in text.split("||")]
    if not all(wordings) or len(wordings) > MOST_WORDINGS:
        raise UserError(f"To compare wordings, put || between them. I compare {MOST_WORDINGS} at most.")
    pages = [await given_page(call, wording) or Page(wording, "", "") for wording in wordings]
    taste = await call.services.taste(call.existing_desk, call.now) if call.existing_desk else None
    return Message(await call.services.compute(_scored, call, pages, taste))


def _scored(call: Call, pages: Sequence[Page], taste: Taste | None) -> list[Line]:
    scorer = call.services.models.scorer()
    items = [scorer_item(page.headline, page.url, page.domain) for page in pages]
    chances = scorer.chances(items)
    fits = _fits(call, pages, taste)
    lines: list[Line] = []
    for letter, item, chance, fit in zip("ABCDE", items, chances, fits, strict=False):
        title = quoted(item.headline) + (f" ({item.domain})" if item.domain else "")
        lines.append([Bold(f"{letter}: "), title] if len(items) > 1 else [title])
        if fit:
            lines.append(_fit_line(fit))
        typical = f", against {scorer.usual_rate:.0%} for a typical {scorer.audience} submission."
        lines.append(["Front-page chance: ", Bold(f"{chance:.0%}"), typical])
        if is_gibberish(item.headline) or not is_english(item.headline):
            lines.append(["This does not read as an English headline, so the score means little."])
        else:
            lines += [[line] for line in evidence_lines(scorer, item)]
    if len(items) > 1:
        lines.append([Bold(_comparison(chances, fits))])
    return lines


def _fits(call: Call, pages: Sequence[Page], taste: Taste | None) -> list[Fit | None]:
    if taste is None:
        return [None] * len(pages)
    drafts = [Draft(Entry(page.headline, page.url, page.domain, page.summary), call.now) for page in pages]
    return [fit_of(taste, story) for story in read_drafts(call.services.models, drafts)]


def _fit_line(fit: Fit) -> Line:
    if fit.chance is not None:
        return ["This desk: ", Bold(f"{fit.chance:.0%}"), f" likely to be liked; {fit.reason}."]
    if fit.percentile is not None:
        return ["This desk: ranks above ", Bold(f"{fit.percentile:.0%}"), f" of its recent stories; {fit.reason}."]
    return [f"This desk: {fit.reason}."]


def _comparison(chances: Sequence[float], fits: Sequence[Fit | None]) -> str:
    def leader(values: Sequence[float]) -> str:
        best, second = sorted(values, reverse=True)[:2]
        return "ABCDE"[values.index(best)] if best - second >= 0.005 else "too close to call"

    verdict = f"Best front-page chance: {leader(chances)}."
    percentiles = [fit.percentile for fit in fits if fit and fit.percentile is not None]
    return f"Best for this desk: {leader(percentiles)}. {verdict}" if len(percentiles) == len(fits) else verdict
