"""Asking the models: `/score`, `/sentiment` and `/generate title`. The text is neither stored nor logged."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from core.commands.call import Call, link_in
from core.commands.steering import given_page
from core.digest.watchlist import judge_for
from core.domain.chat import Bold, Line, Message
from core.domain.english import quoted
from core.inference.explanation import evidence_lines
from core.inference.serving import scorer_item
from core.sources.pages import read_page
from core.sources.types import Entry, Page
from core.store import watchlist
from models.errors import UserError
from models.sentiment.reading import mention_pattern

if TYPE_CHECKING:
    from core.ranking.reasons import Fit

MOST_WORDINGS = 5
TITLES = 3

_COMPANY = re.compile(r"([^:]{1,60}?) ?:(?: |(?=[^\W\d])|(?<=[^\W\d]:)(?![/\\]))(.+)")
# Wire services' and forums' prefixes, which look like "Company:".
_NOT_COMPANIES = re.compile(
    r"breaking( news)?|(update|analysis|opinion|exclusive|report|review|watch|video|live|news|alert|just in|brief)"
    r"( \d+)?|(show|ask|tell) hn|rt @\w+",
    re.IGNORECASE,
)


async def score(call: Call) -> Message:
    wordings = [part.strip() for part in call.text.split("||")]
    if not all(wordings) or len(wordings) > MOST_WORDINGS:
        raise UserError(f"To compare wordings, put || between them. I compare {MOST_WORDINGS} at most.")
    pages = [await given_page(call, wording) or Page(wording, "", "") for wording in wordings]
    return Message(await call.services.study(_scored, call, pages))


async def sentiment(call: Call) -> Message:
    desk = call.existing_desk
    company, text = _company_and_text(call.text)
    if link := link_in(text):
        text = (await read_page(call.services.web, link)).headline
    watched = await call.services.db.read(watchlist.watched, desk.id) if desk else []
    # The model looks at the company's mention, so it needs the name that the text uses.
    mention = next((c.named_in(text) for c in watched if company and c.answers_to(company)), None) or company
    named = not company or mention_pattern(mention).search(text)
    # "Intel: chairman resigns" names its subject only in front.
    judged = text if named else f"{company}: {text}"
    [judgement] = await call.services.compute(judge_for, call.archive, desk, [(judged, mention)])
    if not judgement.readable:
        return Message([[quoted(text)], ["No sentiment: I judge only text in English."]])
    scores = sorted(judgement.scores.items(), key=lambda pair: -pair[1])
    subject = f" for {company}" if company else " as business news (no company was named)"
    lines: list[Line] = [
        [quoted(text)],
        [Bold(judgement.label.capitalize()), subject],
        [" · ".join(f"{label} {value:.0%}" for label, value in scores)],
    ]
    if not named and judgement.label not in ("positive", "negative"):
        lines.append([f"I took {quoted(company)} for the company. If it is not, put the company and a colon first."])
    return Message(lines)


async def generate_title(call: Call) -> Message:
    titles = await call.services.compute(lambda: call.services.models.generator().generate(TITLES, call.text))
    return Message([[title] for title in titles])


def _company_and_text(typed: str) -> tuple[str, str]:
    match = _COMPANY.fullmatch(typed)
    if match and len(match[1].split()) <= 4 and not _NOT_COMPANIES.fullmatch(match[1]):
        return match[1], match[2]
    return "", typed


def _scored(call: Call, pages: Sequence[Page]) -> list[Line]:
    from models.language import is_english, is_gibberish

    scorer = call.services.models.scorer()
    items = [scorer_item(page.headline, page.url, page.domain) for page in pages]
    chances = scorer.chances(items)
    fits = _fits(call, pages)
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


def _fits(call: Call, pages: Sequence[Page]) -> list["Fit | None"]:
    from core.inference.drafts import Draft, read_drafts
    from core.ranking.reasons import fit_of

    if not (desk := call.existing_desk):
        return [None] * len(pages)
    taste = call.archive.taste(desk, call.now)
    drafts = [Draft(Entry(page.headline, page.url, page.domain, page.summary), call.now) for page in pages]
    return [fit_of(taste, story) for story in read_drafts(call.services.models, drafts)]


def _fit_line(fit: "Fit") -> Line:
    if fit.chance is not None:
        return ["This desk: ", Bold(f"{fit.chance:.0%}"), f" likely to be liked; {fit.reason}."]
    if fit.percentile is not None:
        return ["This desk: ranks above ", Bold(f"{fit.percentile:.0%}"), f" of its recent stories; {fit.reason}."]
    return [f"This desk: {fit.reason}."]


def _comparison(chances: Sequence[float], fits: Sequence["Fit | None"]) -> str:
    def leader(values: Sequence[float]) -> str:
        best, second = sorted(values, reverse=True)[:2]
        return "ABCDE"[values.index(best)] if best - second >= 0.005 else "too close to call"

    verdict = f"Best front-page chance: {leader(chances)}."
    percentiles = [fit.percentile for fit in fits if fit and fit.percentile is not None]
    return f"Best for this desk: {leader(percentiles)}. {verdict}" if len(percentiles) == len(fits) else verdict
