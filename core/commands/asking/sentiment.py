"""`/sentiment` judges a text for a company."""

from core.commands.arguments import link_in
from core.commands.call import Call
from core.commands.command import ChatCommand
from core.commands.steering.watch import suggest_companies
from core.domain.chat import Bold, Command, Line, Message
from core.domain.command_spec import Option
from core.domain.english import quoted
from core.inference.company_sentiment import CompanySentiment, names_company
from core.jobs.sentiment_head import sentiment_for
from core.sources.http.pages import read_page
from models.sentiment.labels import OFF_TOPIC
from models.sentiment.model import Judgement

EXAMPLE = "Intel: chairman resigns"
PURPOSE = "That does not read as business news. I say whether a headline or post is good or bad for a company, as in "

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
    example=EXAMPLE,
)
async def sentiment(call: Call, typed: str) -> Message:
    services = call.services
    desk_sentiment, company, text = await services.compute(_read, call, typed)
    if link := link_in(text):
        text = (await read_page(services.web, link)).headline

    subjects = desk_sentiment.subjects(company, text)
    judgements = await services.compute(desk_sentiment.judge, [(text, names) for names in subjects.values()])
    lines: list[Line] = [[quoted(text)]]
    if not judgements[0].readable:
        return Message([*lines, ["No sentiment: I judge only text in English."]])
    if "" in subjects and judgements[0].leans(OFF_TOPIC):
        return Message([*lines, [PURPOSE, Command(f"sentiment {EXAMPLE}"), "."]])

    for subject, judgement in zip(subjects, judgements, strict=True):
        lines += _described(subject, judgement)
    if company and not names_company(text, subjects[company]) and judgements[0].label not in ("positive", "negative"):
        lines.append([f"I took {quoted(company)} for the company, though the text does not name it."])
    return Message(lines)


def _read(call: Call, typed: str) -> tuple[CompanySentiment, str, str]:
    desk_sentiment = sentiment_for(call.services.db, call.services.models.judge(), call.existing_desk, call.now)
    return desk_sentiment, *desk_sentiment.company_and_text(typed)


def _described(company: str, judgement: Judgement) -> list[Line]:
    subject = f" for {company}" if company else " as business news (no company was named)"
    scores = sorted(judgement.scores.items(), key=lambda pair: pair[1], reverse=True)
    return [
        [Bold(judgement.label.capitalize()), subject],
        [" · ".join(f"{label} {value:.0%}" for label, value in scores)],
    ]
