"""Serves the shared models. Each loads at first use, and again when another version is promoted."""

import hashlib
import logging
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from core.domain.links import domain_of
from core.domain.story import Reading
from core.events.publishers import registered_name
from core.inference.frontpage import item_of
from models.errors import UserError
from models.events.model import event_model
from models.frontpage.items import Item
from models.frontpage.scorer import Scorer, load_scorer
from models.reader.reader import Reader, load_reader
from models.sentiment.model import SentimentModel, load_sentiment_model
from models.titles.generator import Generator, load_generator
from models.versions import BY_OPERATOR, SHIPPED_FOLDER, Versions

T = TypeVar("T")
log = logging.getLogger(__name__)


def scorer_item(headline: str, url: str, publisher: str, submitter: str = "") -> Item:
    item = item_of(headline, url, submitter)
    # Behind an aggregator's redirect, the link says nothing about the story.
    return item if domain_of(url) == publisher else Item(headline, publisher, item.sharers)


class Models:
    """Every method blocks, so the bot calls them from worker threads."""

    def __init__(self, home: Path) -> None:
        self.versions = Versions(home)
        self.faults: dict[str, str] = {}  # by task, why the shipped model stands in for the promoted one
        self._loaded: dict[str, tuple[tuple[Path, float], Any]] = {}
        self._loading = threading.RLock()

    def reader(self) -> Reader:
        return self._serving("significance", load_reader)

    def scorer(self) -> Scorer:
        return self._serving("frontpage", load_scorer)

    def judge(self) -> SentimentModel:
        return self._serving("sentiment", load_sentiment_model)

    def generator(self) -> Generator:
        return self._serving("titles", load_generator)

    def warm_up(self) -> None:
        """Loads what every digest needs, so that a missing model stops the bot at its start and not at 8 o'clock."""
        event_model()
        # The language detector loads only for three words or more, and the list of suffixes at the first domain.
        self.read([Item("Newsdesk is starting up")], [""])
        registered_name("example.com")

    def reader_identity(self) -> str:
        """A stored reading is current only if it has this identity."""
        return self.reader().identity

    def scorer_identity(self) -> str:
        """A stored chance is current only under this identity. No two scorers are calibrated exactly alike."""
        scorer = self.scorer()
        return hashlib.sha256(repr((scorer.calibration.lines, scorer.usual_rate)).encode()).hexdigest()

    def usual_chance(self, follows_hacker_news: bool) -> float | None:
        """Returns the scorer's usual chance, or None for a desk to which that scorer means nothing."""
        usual = self.scorer().usual_rate
        own = "frontpage" not in self.faults and self.versions.current("frontpage").origin == BY_OPERATOR
        return usual if own or follows_hacker_news else None

    def read(self, items: Sequence[Item], summaries: Sequence[str], for_hacker_news: bool = False) -> list[Reading]:
        """Runs the scorer only if its chances will count. Otherwise each story gets the usual one."""
        reader, scorer = self.reader(), self.scorer()
        found = reader.read([(item.headline, summary) for item, summary in zip(items, summaries, strict=True)])
        # They are rounded as the store rounds them, so that a story scores the same before and after it is saved.
        vectors, profiles = (
            part.numpy().astype(np.float16).astype(np.float32) for part in (found.vectors, found.profiles)
        )
        counts = self.usual_chance(for_hacker_news) is not None
        chances = scorer.chances(items) if counts else [scorer.usual_rate] * len(items)
        rows = zip(vectors, found.english, chances, found.significance.tolist(), profiles.tolist(), strict=True)
        return [
            Reading(reader.identity, vector, english, chance if english else scorer.usual_rate, size, tuple(profile))
            for vector, english, chance, size, profile in rows
        ]

    def _serving(self, task: str, load: Callable[[Path], T]) -> T:
        try:
            path = self.versions.serving(task)
        except UserError as error:
            path = self._stand_in(task, error)
        # Restoring a backup can put another file under the same name.
        file = (path, path.stat().st_mtime if path.exists() else 0.0)
        if (loaded := self._loaded.get(task)) and loaded[0] == file:
            return loaded[1]
        with self._loading:
            if task not in self._loaded or self._loaded[task][0] != file:
                self._loaded[task] = (file, self._load(task, path, load))
            return self._loaded[task][1]

    def _load(self, task: str, path: Path, load: Callable[[Path], T]) -> T:
        if path.parent == SHIPPED_FOLDER:
            return load(path)
        self.faults.pop(task, None)
        try:
            return load(path)
        except UserError as error:
            return load(self._stand_in(task, error))

    def _stand_in(self, task: str, error: UserError) -> Path:
        """A damaged file must not cost a desk its digest."""
        if self.faults.get(task) != str(error):
            log.error("%s The shipped %s model serves meanwhile.", error, task)
        self.faults[task] = str(error)
        return SHIPPED_FOLDER / f"{task}.safetensors"
