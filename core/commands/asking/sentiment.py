"""`/sentiment` judges a text for a company."""

import re

from core.commands.arguments import link_in
from core.commands.call import Call
from core.commands.command import ChatCommand
from core.domain.chat import Bold, Line, Message
from core.domain.command_spec import Option
from core.domain.english import quoted
from core.jobs.reading import judge_for
from core.sources.pages import read_page
from core.store import watchlist
from models.sentiment.reading import mention_pattern

_COMPANY = re.compile(r"([^:]{1,60}?) ?:(?: |(?=[^\W\d])|(?<=[^\W\d]:)(?![/\\]))(.+)")


_NOT_COMPANIES = re.compile(
    r"breaking( news)?|(update|analysis|opinion|exclusive|report|review|watch|video|live|news|alert|just in|brief)"
    r"( \d+)?|(show|ask|tell) hn|rt @\w+",
    re.IGNORECASE,
)


SENTIMENT = ChatCommand(
    "sentiment",
    "Positive, negative, neutral or off-topic, for a company",
    Option("text", "A headline, a post or a link"),
)


@SENTIMENT.form("<company: text>", "Judges the text for that company", example="Intel: chairman resigns")
async def sentiment(call: Call, typed: str) -> Message:
    desk = call.existing_desk
    company, text = _company_and_text(typed)
    if link := link_in(text):
        text = (await read_page(call.services.web, link)).headline
    watched = await call.services.db.read(watchlist.watched, desk.id) if desk else []
    # The model looks at the company's mention, so it needs the name that the text uses.
    mention = next((c.named_in(text) for c in watched if company and c.answers_to(company)), None) or company
    named = not company or mention_pattern(mention).search(text)
    # "Intel: chairman resigns" names its subject only in front.
    judged = text if named else f"{company}: {text}"
    [judgement] = await call.services.compute(judge_for, call.services.models, desk, [(judged, mention)])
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


def _company_and_text(typed: str) -> tuple[str, str]:
    match = _COMPANY.fullmatch(typed)
    if match and len(match[1].split()) <= 4 and not _NOT_COMPANIES.fullmatch(match[1]):
        return match[1], match[2]
    return "", typed
