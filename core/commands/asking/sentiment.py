"""`/sentiment` judges a text for a company."""

from collections.abc import Sequence
from functools import partial

from core.commands.arguments import link_in
from core.commands.call import Call
from core.commands.command import ChatCommand
from core.commands.steering.watch import suggest_companies
from core.domain.chat import Bold, Line, Message
from core.domain.command_spec import Option
from core.domain.company import Company
from core.domain.english import quoted
from core.inference.company_sentiment import company_and_text, judge_for_companies, names_company
from core.jobs.reading import judge_for
from core.sources.pages import read_page
from core.store import watchlist
from models.sentiment.model import Judgement

MOST_COMPANIES = 3

SENTIMENT = ChatCommand(
    "sentiment",
    "Positive, negative, neutral or off-topic, for a company",
    Option("text", "A headline, a post or a link"),
    Option("company", "The company to judge it for", template='"{value}": {text}'),
)
SENTIMENT.suggests("company")(suggest_companies)


@SENTIMENT.form(
    "<company: text>",
    "Judges the text for that company or, without one, for the watched companies that it names",
    example="Intel: chairman resigns",
)
async def sentiment(call: Call, typed: str) -> Message:
    desk = call.existing_desk
    watched = await call.services.db.read(watchlist.watched, desk.id) if desk else []
    company, text = company_and_text(typed, watched)
    if link := link_in(text):
        text = (await read_page(call.services.web, link)).headline

    subjects = _subjects(company, text, watched)
    judge = partial(judge_for, call.services.models, desk)
    # A watched company's story is judged just as the watchlist would judge it.
    is_watched_news = any(each.named_in(text) for each in watched if not company or each.answers_to(company))
    judge_all = judge if is_watched_news else partial(judge_for_companies, judge)
    judgements = await call.services.compute(judge_all, [(text, name) for name in subjects.values()])
    if not judgements[0].readable:
        return Message([[quoted(text)], ["No sentiment: I judge only text in English."]])

    lines: list[Line] = [[quoted(text)]]
    for subject, judgement in zip(subjects, judgements, strict=True):
        lines += _described(subject, judgement)
    is_guess = company and not is_watched_news and not names_company(text, company)
    if is_guess and judgements[0].label not in ("positive", "negative"):
        lines.append([f"I took {quoted(company)} for the company, though the text does not name it."])
    return Message(lines)


def _subjects(company: str, text: str, watched: Sequence[Company]) -> dict[str, str]:
    """Maps each company to report on to the name that the model is given, which is the one that the text uses."""
    if company:
        names = (each.named_in(text) for each in watched if each.answers_to(company))
        return {company: next(names, None) or company}
    named = [(each.name, name) for each in watched if (name := each.named_in(text))]
    return dict(named[:MOST_COMPANIES]) or {"": ""}


def _described(company: str, judgement: Judgement) -> list[Line]:
    subject = f" for {company}" if company else " as business news (no company was named)"
    scores = sorted(judgement.scores.items(), key=lambda pair: pair[1], reverse=True)
    return [
        [Bold(judgement.label.capitalize()), subject],
        [" · ".join(f"{label} {value:.0%}" for label, value in scores)],
    ]
