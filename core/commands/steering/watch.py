"""`watch` and `unwatch` keep a desk's watchlist, and show its stories."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta
from urllib.parse import urlencode

from core.commands.arguments import unquoted
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.commands.desk.privacy import EXPORT
from core.commands.reports.charts import sentiment_chart
from core.commands.reports.timeline import Timeline
from core.commands.steering.company_names import parse_companies, split_companies
from core.digest.cards import named_link
from core.digest.watchlist import Coverage
from core.domain.alerts import AlertMode
from core.domain.chat import Attachment, Bold, Command, Line, Message, Span, say
from core.domain.command_spec import Option, Suggestion
from core.domain.company import Company
from core.domain.english import counted, listed, quoted
from core.jobs.reading import count_unlabelled
from core.jobs.recaps import WEEK
from core.store.desk import watchlist
from core.store.news import stories
from core.tables.table import write_table
from models.errors import UserError
from models.sentiment.labels import OFF_TOPIC

MOST_COMPANIES = 25
CHART_DAYS = 30
FEW_STORIES = 3
JUDGED_BEFORE_ANSWERING = 24  # mentions, which a slow processor judges in under a second
LISTED_IN_CHAT = 20
MOST_SPIKES_LINKED = 8
COLUMNS = ("posted_at", "label", "headline", "url", "company")

WATCH = ChatCommand(
    "newsdesk watch",
    "Track a company's sentiment, or chart the watchlist",
    Option("company", "A company with its ticker, or several with commas between; leave it out for the chart"),
    mistaken_for=["track", "watchlist"],
)
UNWATCH = ChatCommand(
    "newsdesk unwatch",
    "Stop tracking a company",
    Option("company", "The company's name or ticker"),
    mistaken_for=["untrack"],
)


@WATCH.suggests("company")
@UNWATCH.suggests("company")
async def suggest_companies(call: Call) -> list[Suggestion]:
    return [Suggestion(" ".join([each.name, *each.tickers]), each.name) for each in await _watched(call)]


@WATCH.form("", f"Charts the last {CHART_DAYS} days", synonyms=["list"])
async def overview(call: Call) -> Message:
    covered = await _coverage(call, CHART_DAYS)
    if not covered:
        return say("This desk watches no company. An editor adds one with ", Command("newsdesk watch Intel"), ".")
    lines: list[Line] = [[f"The last {CHART_DAYS} days:"]]
    lines += [[Bold(each.company.name), f": {each.tally()}."] for each in covered]
    timelines = [Timeline.of(each, call.desk.schedule) for each in covered if each.biggest_first()]
    if not timelines:
        return Message(lines)
    spikes = [(timeline.company, spike) for timeline in timelines if (spike := timeline.spike())]
    for company, spike in spikes[:MOST_SPIKES_LINKED]:
        lines.append([f"Behind {company}'s spike on {spike.day.day} {spike.day:%b}: ", *named_link(spike.story)])
    chart = await call.services.compute(sentiment_chart, timelines)
    return Message(lines, [Attachment("newsdesk-watchlist.png", chart)])


@WATCH.form(
    "<companies>",
    "Watches them, each with its tickers, and its other names after a slash",
    example="Intel INTC, Alphabet/Google",
    access=Access.EDITORS,
)
@WATCH.form(
    "<company> ticker: <tickers> also: <names> ignore: <phrases>",
    "Sets any of these for one company, and keeps the rest",
    example="Intel also: Mobileye ignore: senate intel",
    access=Access.EDITORS,
)
async def watch(call: Call, *_: str) -> Message:
    if match := re.fullmatch(r"(?i)(?:remove|delete) (.+)", call.text):
        raise CommandError("To stop watching, write ", Command(f"newsdesk unwatch {match[1]}"), ".")
    watched = await _watched(call)
    companies = parse_companies(re.sub("(?i)^add ", "", call.text), watched)
    if len(watched) + sum(not company.id for company in companies) > MOST_COMPANIES:
        raise UserError(f"A desk watches {MOST_COMPANIES} companies at most. Unwatch one first.")
    for company in companies:
        await call.services.db.write(watchlist.watch, call.desk.id, company)

    names = [company.name for company in companies]
    lines, counts = await _last_week(call, names)
    if scarce := [name for name in names if counts[name] < FEW_STORIES]:
        search = "https://news.google.com/rss/search?" + urlencode({"q": " OR ".join(f'"{name}"' for name in scarce)})
        lines.append(
            [f"That is few for {listed(scarce)}. A news search brings more: ", Command(f"newsdesk add {search}")]
        )
    if call.desk.preferences.alerts == AlertMode.OFF:
        lines.append(["To hear big news on watched companies at once: ", Command("newsdesk set alerts watched")])
    lines.append(
        [
            "Commas separate companies, and quotation marks keep a name whole. ",
            Command("newsdesk help watch"),
            " shows how to add tickers, other names and phrases to ignore.",
        ]
    )
    return Message(lines)


async def _last_week(call: Call, names: Sequence[str]) -> tuple[list[Line], Mapping[str, int]]:
    """Says what newly watched companies matched, and counts it. Where there is much to judge, it does not wait."""
    if await call.services.db.read(count_unlabelled, call.desk, call.now) <= JUDGED_BEFORE_ANSWERING:
        weeks = [each for each in await _coverage(call, WEEK.days) if each.company.name in names]
        return list(map(_tallied, weeks)), {week.company.name: len(week.biggest_first()) for week in weeks}
    headlines = await call.services.db.read(stories.texts_since, call.desk.id, call.now - WEEK)
    companies = [company for company in await _watched(call) if company.name in names]
    counts = {company.name: sum(bool(company.named_in(each.headline)) for each in headlines) for company in companies}
    lines: list[Line] = [
        [*_understood(company), f". It is named in {counted(counts[company.name], 'headline')} of the last week."]
        for company in companies
    ]
    return [*lines, ["I am judging them now. ", Command("newsdesk watch"), " counts and charts the events."]], counts


async def _asks_for_a_list(call: Call, name: str) -> bool:
    """Tells "Intel list" from "Angie's List" and "Huawei ignore: entity list"."""
    watched = await _watched(call)
    if any(company.answers_to(unquoted(name)) for company in watched):
        return True
    is_part_of_a_name = "List" in call.text.split() or re.search(r"['’]s$|[,:=]|\b(?:ignore|also|aka)\b", name)
    return not is_part_of_a_name and not any(company.answers_to(call.text) for company in watched)


@WATCH.form(
    "<company> list",
    "Lists a watched company's stories",
    example="Intel list",
    synonyms=["list <company>"],
    when=_asks_for_a_list,
)
async def list_stories(call: Call, name: str) -> Message:
    company = _one_company(name, await _watched(call))
    covered = next(each for each in await _coverage(call, CHART_DAYS) if each.company.id == company.id)
    lines: list[Line] = [[Bold(company.name), f", last {CHART_DAYS} days: {covered.tally()}."]]
    for mention in sorted(covered.mentions, key=lambda mention: mention.label == OFF_TOPIC)[:LISTED_IN_CHAT]:
        day = call.desk.schedule.local(mention.story.dated_at)
        label = f"{mention.label} (corrected)" if mention.corrected else mention.label
        lines.append([f"{day.day} {day:%b} · {label} · ", *named_link(mention.telling)])
    if len(covered.mentions) <= LISTED_IN_CHAT:
        return Message(lines)
    return Message([*lines, [f"The file has all {len(covered.mentions)}."]], [_table([covered])])


@UNWATCH.form("<companies>", "Takes them off the watchlist", example="Intel, GOOGL", access=Access.EDITORS)
async def unwatch(call: Call, text: str) -> Message:
    watched = await _watched(call)
    companies = dict.fromkeys(_one_company(name, watched) for name in split_companies(text, watched) or [text])
    for company in companies:
        await call.services.db.write(watchlist.unwatch, company.id)
    return say(f"No longer watching {listed([company.name for company in companies], MOST_COMPANIES)}.")


@EXPORT.form(
    "watchlist", f"Sends the watched companies' stories of the last {CHART_DAYS} days as CSV", access=Access.EDITORS
)
async def export_watchlist(call: Call) -> Message:
    covered = await _coverage(call, CHART_DAYS)
    count = sum(len(each.mentions) for each in covered)
    if not count:
        return say(f"No story of the last {CHART_DAYS} days names a company that this desk watches.")
    return Message([[f"The file has {counted(count, 'story', 'stories')}, one a row."]], [_table(covered)])


async def _watched(call: Call) -> list[Company]:
    return await call.services.db.read(watchlist.watched, call.desk.id)


async def _coverage(call: Call, days: int) -> list[Coverage]:
    return await call.services.coverage(call.desk, call.now - timedelta(days=days), call.now)


def _one_company(name: str, watched: Sequence[Company]) -> Company:
    """Finds a company by any of its names, or by the words that it was watched with."""
    for company in watched:
        if company.answers_to(unquoted(name)):
            return company
    parsed = parse_companies(name, watched)
    if len(parsed) == 1 and parsed[0].id:
        return parsed[0]
    raise CommandError(f"This desk does not watch {quoted(name, 60)}. ", Command("newsdesk watch"), " shows its list.")


def _understood(company: Company) -> Line:
    line: list[Span] = ["Watching ", Bold(company.name)]
    if also := [*(f"${ticker}" for ticker in company.tickers), *company.other_names]:
        line.append(f" (also as {listed(also, len(also))})")
    if company.ignored:
        line.append(f", ignoring {listed([quoted(phrase) for phrase in company.ignored], len(company.ignored))}")
    return line


def _tallied(week: Coverage) -> Line:
    matched = f". {counted(len(week.mentions), 'story', 'stories')} of the last week matched"
    return [*_understood(week.company), f"{matched}: {week.tally()}." if week.mentions else f"{matched}."]


def _table(covered: Sequence[Coverage]) -> Attachment:
    rows = [
        (mention.story.dated_at, mention.label, mention.telling.headline, mention.telling.url, each.company.name)
        for each in covered
        for mention in each.mentions
    ]
    return Attachment("newsdesk-watchlist.csv", write_table(COLUMNS, rows))
