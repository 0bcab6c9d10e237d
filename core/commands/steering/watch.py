"""The watchlist's commands: `watch` and `unwatch`."""

import re
from datetime import timedelta
from urllib.parse import urlencode

from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.digest.watchlist import Coverage
from core.domain.chat import Attachment, Bold, Command, Line, Link, Message, say
from core.domain.command_spec import Option
from core.domain.company import Company, parse_company
from core.domain.english import counted, listed, quoted
from core.store import watchlist
from core.tables.table import write_table
from models.errors import UserError

MOST_COMPANIES = 25
CHART_DAYS = 30
FEW_STORIES = 3
LISTED_IN_CHAT = 20


WATCH = ChatCommand(
    "newsdesk watch",
    "Track a company's sentiment, or chart the watchlist",
    Option("company", "A company, or several with commas between"),
)
UNWATCH = ChatCommand("newsdesk unwatch", "Stop tracking a company", Option("company", "The company's name or ticker"))


@UNWATCH.form("<companies>", "Takes them off the watchlist", example="Intel", access=Access.EDITORS)
async def unwatch(call: Call, name: str) -> Message:
    company = await _watched(call, name)
    await call.services.db.write(watchlist.unwatch, company.id)
    return say(f"No longer watching {company.name}.")


@WATCH.form("<companies>", "Watches them", example="Intel INTC", access=Access.EDITORS)
async def watch(call: Call, text: str) -> Message:
    if match := re.fullmatch(r"(?:remove|delete) (.+)", text, re.IGNORECASE):
        raise CommandError("To stop watching, write ", Command(f"newsdesk unwatch {match[1]}"), ".")
    db, desk = call.services.db, call.desk
    watched = await db.read(watchlist.watched, desk.id)
    company = parse_company(text, watched)
    if not company.id and len(watched) >= MOST_COMPANIES:
        raise UserError(f"A desk watches {MOST_COMPANIES} companies at most. Unwatch one first.")
    await db.write(watchlist.watch, desk.id, company)
    week = next(each for each in await _coverage(call, days=7) if each.company.name == company.name)

    also = listed([*([f"${company.ticker}"] if company.ticker else []), *company.other_names], 30)
    ignoring = listed([quoted(phrase) for phrase in company.ignored], 30)
    matched = f"{counted(len(week.mentions), 'story', 'stories')} of the last week matched"
    lines: list[Line] = [
        ["Watching ", Bold(company.name), also and f" (also as {also})", ignoring and f", ignoring {ignoring}", "."],
        [f"{matched}: {week.tally()}." if week.mentions else f"{matched}."],
    ]
    if len(week.biggest_first()) < FEW_STORIES:
        search = "https://news.google.com/rss/search?" + urlencode({"q": f'"{company.name}"'})
        lines.append(["That is few. For more, follow a news search: ", Command(f"newsdesk add {search}")])
    if not (also or ignoring):
        example = f"newsdesk watch {company.name} ticker: ABC also: another name ignore: a phrase, another"
        lines.append(["To match it better: ", Command(example)])
    return Message(lines)


@WATCH.form("", "Charts the last 30 days", synonyms=["list"])
async def overview(call: Call) -> Message:
    covered = await _coverage(call, CHART_DAYS)
    if not covered:
        return say("This desk watches no company. An editor adds one with ", Command("newsdesk watch Intel"), ".")
    lines: list[Line] = [[Bold(each.company.name), f": {each.tally()}."] for each in covered]
    chart = await call.services.compute(_chart, call, covered)
    return Message([[f"The last {CHART_DAYS} days:"], *lines], [Attachment("newsdesk-watchlist.png", chart)])


@WATCH.form("<company> list", "Lists its stories", example="Intel list", synonyms=["list <company>"])
async def list_stories(call: Call, name: str) -> Message:
    company = await _watched(call, name)
    covered = next(each for each in await _coverage(call, CHART_DAYS) if each.company.id == company.id)
    dated = [(call.desk.schedule.local(mention.story.dated_at), mention) for mention in covered.mentions]
    lines: list[Line] = [[Bold(company.name), f", last {CHART_DAYS} days: {covered.tally()}."]]
    lines += [
        [f"{day.day} {day:%b} · {m.label}{' (corrected)' * m.corrected} · ", Link(m.story.headline, m.story.url)]
        for day, m in dated[:LISTED_IN_CHAT]
    ]
    if len(dated) <= LISTED_IN_CHAT:
        return Message(lines)
    rows = [(m.story.dated_at, m.label, m.story.headline, m.story.url) for _, m in dated]
    file = Attachment("newsdesk-watchlist.csv", write_table(("posted_at", "label", "headline", "url"), rows))
    return Message([*lines, [f"The file has all {len(dated)}."]], [file])


async def _watched(call: Call, name: str) -> Company:
    for company in await call.services.db.read(watchlist.watched, call.desk.id):
        if company.answers_to(name.strip('"“”')):
            return company
    raise CommandError(f"This desk does not watch {quoted(name, 60)}. ", Command("newsdesk watch"), " shows its list.")


async def _coverage(call: Call, days: int) -> list[Coverage]:
    return await call.services.coverage(call.desk, call.now - timedelta(days=days), call.now)


def _chart(call: Call, covered: list[Coverage]) -> bytes:
    from core.commands.reports.charts import sentiment_chart

    local = call.desk.schedule.local
    days = [local(call.now).date() - timedelta(days=ago) for ago in range(CHART_DAYS, -1, -1)]
    labels = {each.company.name: [(local(m.story.dated_at).date(), m.label) for m in each.mentions] for each in covered}
    return sentiment_chart(labels, days)
