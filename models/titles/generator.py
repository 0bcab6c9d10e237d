"""Writes new titles: sampled, filtered and typed."""

import unicodedata
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from models.errors import UserError
from models.nn.packing import pack, unpack
from models.storage import load_model, save_model
from models.titles.disguises import has_other_script
from models.titles.guard import load_guard
from models.titles.language_model import SUBJECT, TitleLstm
from models.titles.novelty import is_among
from models.titles.sampling import Sampler, Topic
from models.titles.typist import Habits
from models.titles.words import CONNECTORS, MAX_WORDS, MIN_WORDS, stutters, title_words

TASK = "titles"
TEMPERATURE, NUCLEUS = 0.8, 0.95
TOPIC_WORDS, TOPIC_CHARACTERS = 8, 80
FAMILIAR = 20  # The model knows where a word belongs once it has seen it this often.
FIRST_BATCH, LARGEST_BATCH = 16, 256
BARREN_BATCHES = 6  # So many in a row without one new title mean that the model has no more.
_NEVER_FIRST = CONNECTORS - {"a", "an", "the", "from", "using", "into"}


class _Draft(NamedTuple):
    words: list[str]
    topic: range  # The places of the topic's words, or of the one that stands in for them.


@dataclass(frozen=True)
class Generator:
    lstm: TitleLstm
    habits: Habits
    counts: Tensor  # (vocabulary,): how often the training titles have each word
    unsayable: Tensor  # (vocabulary,)
    subjects: Tensor  # The numbers of words such as "titanic" and "mushroom".
    known_titles: Tensor

    def generate(
        self,
        count: int,
        topic: str = "",
        seed: int | None = None,
        temperature: float = TEMPERATURE,
        nucleus: float = NUCLEUS,
    ) -> list[str]:
        """Distinct titles that are not in the training data; fewer than `count` only if the model has no more."""
        if not (0.1 <= temperature <= 2 and 0 < nucleus <= 1):
            raise UserError("The temperature must be from 0.1 to 2, and the nucleus above 0 and at most 1.")
        chance = np.random.default_rng(seed if seed is None else seed % 2**64)
        sampler = Sampler(self.lstm, self.unsayable, temperature, nucleus, chance)
        titles = list(islice(self._titles(sampler, _checked(topic)), count))
        if count and not titles:
            raise UserError("No new title came of that. Try another topic, or a model trained on more titles.")
        return titles

    def save(self, path: Path) -> None:
        tables = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        settings = {"task": TASK, "lstm": self.lstm.settings(), "habits": asdict(self.habits), "tables": list(tables)}
        save_model(path, pack(self.lstm.state_dict()) | tables, settings)

    def _titles(self, sampler: Sampler, topic: str) -> Iterator[str]:
        """The batches do not depend on the count, so a longer list begins with the shorter one of its seed."""
        seen: set[tuple[str, ...]] = set()
        size, barren = FIRST_BATCH, 0
        while barren < BARREN_BATCHES:
            barren += 1
            drafts = [draft for draft in self._drafts(sampler, topic, size) if self._is_fit(draft, topic, seen)]
            seams = self.lstm.seams([self.lstm.number_title(draft.words) for draft in drafts])
            for draft, seam in zip(drafts, seams, strict=True):
                title = self.habits.type_title(draft.words, seam, sampler.chance, draft.topic, topic)
                if title and MIN_WORDS <= _length(title) <= len(title.split()) <= MAX_WORDS:
                    if load_guard().refuses([title])[0]:
                        continue
                    barren = 0
                    yield title
            size = min(2 * size, LARGEST_BATCH)

    def _drafts(self, sampler: Sampler, topic: str, count: int) -> list[_Draft]:
        tokens = self.lstm.vocabulary.tokens
        if not topic:
            return [_Draft([tokens[n] for n in numbers], range(0)) for numbers in sampler.titles(count)]
        read = self._read_topic(title_words(topic))
        return [
            _Draft([tokens[n] for n in numbers], range(place, place + len(read.numbers)))
            for numbers, place in sampler.titles_about(read, count)
        ]

    def _read_topic(self, words: list[str]) -> Topic:
        numbers = self.lstm.vocabulary.number(words).tolist()
        if 0 < len(words) <= 3 and self.counts[numbers].min() >= FAMILIAR and not {words[0], words[-1]} & CONNECTORS:
            return Topic(numbers, numbers[:1])
        return Topic([self.lstm.vocabulary.numbers[SUBJECT]], self.subjects.tolist())

    def _is_fit(self, draft: _Draft, topic: str, seen: set[tuple[str, ...]]) -> bool:
        before, after, given = draft.words[: draft.topic.start], draft.words[draft.topic.stop :], title_words(topic)
        words = (*before, *given, *after)
        # A topic may repeat itself ("New York, New York"): that is the caller's choice, and no stutter.
        heard = (*before, given[0], *after) if stutters(given) else words
        dangles = (after and after[-1] in CONNECTORS) or draft.words[0] in _NEVER_FIRST
        if dangles or len(before + after) < 2 or words in seen or stutters(heard):
            return False
        seen.add(words)
        return not is_among(words, self.known_titles.numpy())


def load_generator(path: Path) -> Generator:
    tensors, settings = load_model(path)
    if settings.get("task") != TASK:
        raise UserError(f"{path} is another kind of model. Make one for titles with `newsdesk train titles`.")
    tables = {name: tensors.pop(name) for name in settings["tables"]}
    lstm = TitleLstm.from_settings(settings["lstm"])
    lstm.load_state_dict(unpack(tensors))
    return Generator(lstm.eval(), Habits(**settings["habits"]), **tables)


def _checked(topic: str) -> str:
    too_long = UserError(f"That topic is too long. Use at most {TOPIC_WORDS} words and {TOPIC_CHARACTERS} characters.")
    if len(topic) > 10 * TOPIC_CHARACTERS:
        raise too_long
    # Of the invisible characters, only the joiner inside an emoji has a place in a title.
    shown = (c for c in " ".join(topic.split()) if unicodedata.category(c) not in ("Cc", "Cf", "Cs") or c == "\u200d")
    topic = " ".join("".join(shown).split()).strip("\u200d ")
    if len(topic) > TOPIC_CHARACTERS or len(topic.split()) > TOPIC_WORDS:
        raise too_long
    if has_other_script(topic):
        raise UserError("Topics are checked in English, so write this one in Latin letters.")
    if topic and load_guard().refuses([topic])[0]:
        raise UserError(
            "That topic may offend, or be about a group of people, a real person or an atrocity, so it gets no titles. "
            "Try another, or add a word that says what you mean."
        )
    return topic


def _length(title: str) -> int:
    return sum(any(map(str.isalnum, chunk)) for chunk in title.split())
