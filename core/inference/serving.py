"""The shared models as they serve now. Each loads at first use, and again when another version is promoted."""

import logging
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from core.domain.links import domain_of
from core.domain.story import Reading, Vector
from core.inference.frontpage import item_of
from models.errors import UserError
from models.frontpage.items import Item
from models.versions import SHIPPED_FOLDER, Versions

if TYPE_CHECKING:
    from models.frontpage.scorer import Scorer
    from models.nn.encoder import Encoder
    from models.sentiment.judge import SentimentModel
    from models.titles.generator import Generator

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

    def encoder(self) -> "Encoder":
        with self._loading:
            from models.nn.encoder import base_encoder

            return base_encoder()

    def scorer(self) -> "Scorer":
        from models.frontpage.scorer import load_scorer

        return self._serving("frontpage", load_scorer)

    def judge(self) -> "SentimentModel":
        from models.sentiment.judge import load_sentiment_model

        return self._serving("sentiment", load_sentiment_model)

    def generator(self) -> "Generator":
        from models.titles.generator import load_generator

        return self._serving("titles", load_generator)

    def warm_up(self) -> None:
        """Loads what every digest needs, so that a missing model stops the bot at its start and not at 8 o'clock."""
        import core.ranking.selection  # noqa: F401

        self.read([Item("Newsdesk starts")])

    def embed(self, texts: Sequence[str]) -> Vector:
        return self.encoder().embed(texts).numpy()

    def reader_identity(self) -> str:
        """A stored reading is current only if it has this identity."""
        return self.encoder().identity

    def read(self, items: Sequence[Item], summaries: Sequence[str] = ()) -> list[Reading]:
        from models.language import is_english

        vectors = self.embed([item.headline for item in items])
        scorer, encoder = self.scorer(), self.encoder().identity
        chances = scorer.chances(items, vectors)
        # Rounded as the store rounds them, so that a story scores the same before and after it is saved.
        stored = vectors.astype(np.float16).astype(np.float32)
        english = [is_english(item.headline) for item in items]
        return [
            Reading(encoder, vector, readable, chance if readable else scorer.usual_rate)
            for vector, readable, chance in zip(stored, english, chances, strict=True)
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
