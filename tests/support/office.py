"""The whole product with a fake chat platform, a loopback web server and a clock that tests set."""

import csv
from collections import defaultdict
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select

from bot.console.rendering import render
from bot.home import open_database, voter_key
from bot.settings import Settings
from core.domain.chat import Member, Place, Reaction, ReactionsNow, Request, Standing, StoryCard
from core.inference.serving import Models
from core.jobs.services import Services
from core.newsroom import Newsroom
from core.store.schema import metadata
from tests.support.web import Site, rss

MONDAY = datetime(2027, 1, 4, 6, tzinfo=UTC)
HERE = Place("fake", "team", "news")
ELSEWHERE = Place("fake", "team", "other")

SPACE = [
    "Telescope spots the most distant galaxy yet",
    "Rover finds signs of an ancient lake on Mars",
    "Rocket carries four astronauts to the space station",
    "Astronomers watch a black hole swallow a star",
    "Probe sends back close-up pictures of Jupiter's moon",
    "Comet will be visible to the naked eye next month",
    "Lunar lander touches down near the Moon's south pole",
    "Exoplanet's atmosphere shows traces of methane",
]
FOOD = [
    "How to bake sourdough bread at home",
    "The best way to roast a chicken",
    "A simple tomato sauce for weeknight pasta",
    "Why your chocolate cake sinks in the middle",
    "Slow-cooked beef stew for cold evenings",
    "Make crisp pancakes with buttermilk",
    "A guide to seasoning vegetable soup",
    "Fresh herbs lift this grilled fish recipe",
]


@dataclass
class Sent:
    place: Place
    id: str
    content: object
    key: str
    thread: str | None

    @property
    def text(self):
        return render(self.content).plain


class FakeChat:
    platform = "fake"
    message_room = 2000
    post_interval = timedelta(0)

    def __init__(self):
        self.repeat_window = timedelta(0)
        self.sent, self.told = [], []
        self.faults = []  # for the coming posts: None, or (error, whether the message still arrives)
        self.channel_fault = None
        self.seeded = defaultdict(list)
        self.reactions = defaultdict(lambda: defaultdict(set))
        self.deleted, self.truncated = set(), frozenset()
        self.standings = {}  # by workspace
        self.outsiders, self.tell_faults = set(), []
        self.searchable, self.identified = False, []

    async def standing(self, place):
        return self.standings.get(place.workspace, Standing.TRUSTED)

    async def member(self, request):
        return Member(request.member == "admin", None if request.member != "admin" else "UTC")

    async def check_channel(self, place):
        if self.channel_fault:
            raise self.channel_fault

    async def post(self, place, content, key, thread=None, silent=False):
        await self.check_channel(place)
        error, arrives = (self.faults.pop(0) if self.faults else None) or (None, True)
        message = next((sent for sent in self.sent if sent.key == key and self.repeat_window), None)
        if arrives and not message:
            self.sent.append(message := Sent(place, f"m{len(self.sent)}", content, key, thread))
        if error:
            raise error
        return message.id

    async def add_reaction(self, place, message_id, emoji, thread=None):
        self.seeded[message_id].append(emoji)

    async def read_reactions(self, place, message_id, thread=None):
        if message_id in self.deleted:
            return None
        return ReactionsNow({e: frozenset(who) for e, who in self.reactions[message_id].items()}, self.truncated)

    async def identify_post(self, place, message_id, candidates):
        self.identified.append(message_id)
        key = next(sent.key for sent in self.sent if sent.id == message_id)
        return next((post for post in candidates if post.key == key), None)

    async def find_post(self, post):
        return next((sent.id for sent in self.sent if self.searchable and sent.key == post.key), None)

    async def can_see(self, place, member):
        return member not in self.outsiders

    async def tell(self, place, member, message):
        if self.tell_faults:
            raise self.tell_faults.pop(0)
        self.told.append((member, render(message).plain))


class Office:
    def __init__(self, settings, site):
        self.settings, self.site = settings, site
        self.chat, self.now, self.newsroom = FakeChat(), MONDAY, None
        self.feeds = defaultdict(list)
        self.fetch_pages = False
        self._heard = 0

    async def start(self, web):
        self.web = self.public_web = web
        self.db = open_database(self.settings)
        self.newsroom = await self.another_process()

    async def another_process(self):
        models, key = Models(self.settings.home), voter_key(self.settings)
        services = Services(
            self.db,
            self.web,
            models,
            key,
            ["operator"],
            now=lambda: self.now,
            public_web=self.public_web,
            fetch_pages=self.fetch_pages,
        )
        services.attach(self.chat)
        newsroom = Newsroom(services)
        await newsroom.connected("fake", ["team"])
        await newsroom.finish()
        return newsroom

    async def restart(self):
        await self.newsroom.stop()
        self.newsroom = await self.another_process()

    def feed(self, items, name="wire", keep=True):
        """Puts headlines, or (headline, link[, date]), at the top of a feed, and returns its address."""
        items = [(i, self.link(i), self.now) if isinstance(i, str) else i for i in items]
        self.feeds[name] = items + (self.feeds[name] if keep else [])
        return self.site.serve(f"/{name}", rss(self.feeds[name], title=name.title()))

    @staticmethod
    def link(headline):
        words = ["".join(filter(str.isalnum, word)) for word in headline.lower().split()]
        return f"https://{max(words, key=len)}.example/{'-'.join(words)}"

    async def reply(self, line, member="admin", place=HERE):
        command, _, text = line.partition(" ")
        if command not in ("score", "sentiment", "generate"):
            command, text = "newsdesk", line
        return await self.newsroom.handle(Request(place, member, command, text))

    async def say(self, line, member="admin", place=HERE):
        return render((await self.reply(line, member, place)).message).plain

    async def wait(self, **time):
        """Moves the clock, lets the bot do what is due, and returns what it has posted since the last call."""
        self.now += timedelta(**time)
        for _ in range(2):  # After a jump, the first tick only fetches.
            await self.newsroom.tick()
            await self.newsroom.finish()
        news, self._heard = self.chat.sent[self._heard :], len(self.chat.sent)
        return news

    async def react(self, sent, emoji="👍", member="ann", added=True, live=True):
        who = self.chat.reactions[sent.id][emoji]
        who.add(member) if added else who.discard(member)
        self.now += timedelta(seconds=1)
        if live:
            await self.newsroom.react(Reaction(sent.place, sent.id, member, emoji, added, self.now))

    def row_counts(self):
        with self.db.engine.connect() as connection:
            return {name: connection.scalar(select(func.count()).select_from(t)) for name, t in metadata.tables.items()}

    async def votes(self, place=HERE):
        """As `export` gives them: (headline, vote)."""
        files = (await self.reply("export", place=place)).message.files
        rows = csv.DictReader(files[0].content.decode("utf-8-sig").splitlines()) if files else []
        return sorted((row["headline"], int(row["vote"])) for row in rows)


def cards(posted):
    return [sent for sent in posted if isinstance(sent.content, StoryCard)]


def headlines(posted):
    return [sent.content.headline for sent in cards(posted)]


@asynccontextmanager
async def open_office(database_url=None, now=MONDAY):
    with Site() as site:
        office = Office(Settings(database_url=database_url), site)
        office.now = now
        async with site.web(deadline=20.0) as web:
            await office.start(web)
            try:
                yield office
            finally:
                await office.newsroom.stop()
                office.db.close()
