"""Writes new titles: it samples many, keeps the most coherent, formats them, and has the guard check them."""

import threading
import unicodedata
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models.errors import UserError
from models.nn.packing import pack, unpack
from models.storage import load_model, save_model
from models.titles.coherence import WordPairs, is_among
from models.titles.disguises import has_other_script
from models.titles.formatting import TitleStyle
from models.titles.frames import choose_frame, similarities
from models.titles.guard import load_guard
from models.titles.language_model import POPULAR, TitleLstm
from models.titles.sampling import SampledTitle, Sampler
from models.titles.words import CONNECTORS, MAX_WORDS, MIN_WORDS, stutters, title_words

TASK = "titles"
TEMPERATURE, NUCLEUS = 0.8, 0.95
TOPIC_WORDS, TOPIC_CHARACTERS = 8, 80
FAMILIAR = 30  # The model knows where a word belongs once it has seen it this often.
BATCH = 96
BEST_OF, BEST_OF_WITH_TOPIC = 4, 24
FLUENCY_WEIGHT, RELEVANCE_WEIGHT, LENGTH_WEIGHT = 0.25, 0.4, 0.04  # The known pairs weigh 1.
SPREAD_OF_RELEVANCE = 0.5  # Two titles' cosines with their topic hardly ever differ by more.
COMMON_SHARE = 0.001  # A word that makes up more of the training text than this is a common one.
BARREN_BATCHES = 6  # So many in a row without one new title mean that the model has no more.
_NEVER_LAST = CONNECTORS | {"simple", "basic"}
_NEVER_FIRST = CONNECTORS - {"a", "an", "the", "from", "using", "into"}
_DEALING = threading.Lock()


@dataclass(frozen=True)
class Generator:
    lstm: TitleLstm
    style: TitleStyle
    counts: Tensor  # It says how often the training titles have each word, (vocabulary,).
    banned: Tensor  # It is true for marks, and for words that would offend or read as noise, (vocabulary,).
    known_titles: np.ndarray
    pairs: WordPairs
    tiers: dict[str, float]  # These are the tiers of votes that it imitates, each with its share.
    spare: list[str] = field(default_factory=list, init=False)

    def generate(
        self,
        count: int,
        topic: str = "",
        seed: int | None = None,
        temperature: float = TEMPERATURE,
        nucleus: float = NUCLEUS,
    ) -> list[str]:
        """Returns distinct titles that the training data lacks, and fewer than `count` only if there are no more."""
        if not (0.1 <= temperature <= 2 and 0 < nucleus <= 1):
            raise UserError("The temperature must be from 0.1 to 2, and the nucleus above 0 and at most 1.")
        titles = list(islice(chain.from_iterable(self._batches(_checked(topic), seed, temperature, nucleus)), count))
        if count and not titles:
            raise UserError("No new title came of that. Try another topic, or a model trained on more titles.")
        return titles

    def deal(self, count: int) -> list[str]:
        """Returns titles with no topic. The rest of their batch, which cost just as much, goes to the next callers."""
        with _DEALING:
            if len(self.spare) < count:
                self.spare[:] = next(self._batches("", None, TEMPERATURE, NUCLEUS))
            return [self.spare.pop() for _ in range(count)] if len(self.spare) >= count else self.generate(count)

    def save(self, path: Path) -> None:
        tables = {
            "counts": self.counts,
            "unsayable": self.banned,
            "known_titles": torch.from_numpy(self.known_titles),
            "pairs": torch.from_numpy(self.pairs.keys),
        }
        settings = {"task": TASK, "lstm": self.lstm.settings(), "habits": self.style.settings(), "tiers": self.tiers}
        save_model(path, pack(self.lstm.state_dict()) | tables, settings | {"tables": list(tables)})

    def _rarity_bias(self, temperature: float) -> Tensor:
        """Undoes what a low temperature does for the commonest words, which would put "EDA" in every third title."""
        commonness = (self.counts / (COMMON_SHARE * self.counts.sum())).clamp(min=1).log()
        return -1.5 * max(0, 1 - temperature) * commonness

    def _read_topic(self, topic: str) -> tuple[np.ndarray, Tensor]:
        """Returns what the LSTM may read in the topic's place, (phrases, words), and the words to keep from it."""
        words = title_words(topic)
        numbers = self.lstm.vocabulary.number(words).astype(int)
        if not topic or self._is_familiar(words, numbers):
            return numbers[None], self.banned
        stand_ins, frame_words = choose_frame(topic, self.lstm.vocabulary, self.counts.numpy())
        return stand_ins[:, None], self.banned | ~torch.from_numpy(frame_words)

    def _is_familiar(self, words: list[str], numbers: np.ndarray) -> bool:
        if not 0 < len(words) <= 3 or not CONNECTORS.isdisjoint(words):
            return False
        return bool(self.counts[numbers].min() >= FAMILIAR and self.pairs.adjacent(numbers[:-1], numbers[1:]).all())

    def _batches(self, topic: str, seed: int | None, temperature: float, nucleus: float) -> Iterator[list[str]]:
        """Yields titles in batches of one size, so that a longer list begins with the shorter one of its seed."""
        stand_ins, banned = self._read_topic(topic)
        bias = torch.zeros(len(banned)) if topic else self._rarity_bias(temperature)
        rng = np.random.default_rng(None if seed is None else [seed % 2**64, zlib.crc32(topic.encode())])
        tiers = {POPULAR: 1.0} if topic else self.tiers  # The well voted have the most regular grammar.
        sampler = Sampler(self.lstm, tiers, bias.masked_fill(banned, -torch.inf), temperature, nucleus, rng)
        seen: set[tuple[str, ...]] = set()
        barren = 0
        while barren < BARREN_BATCHES:
            samples = {self._words(sample, topic): sample for sample in sampler.titles(BATCH, stand_ins)}
            fresh = [sample for words, sample in samples.items() if words not in seen and self.is_fit(sample, topic)]
            best = self._most_coherent(fresh, topic, stand_ins)
            best = [best[at] for at in sampler.rng.permutation(len(best))]
            seen.update(self._words(sample, topic) for sample in best)
            titles = self.formatted(best, topic, sampler.rng)
            kept = [title for title, refused in zip(titles, load_guard().refuses(titles), strict=True) if not refused]
            barren = 0 if kept else barren + 1
            yield kept

    def _drawn(self, sample: SampledTitle) -> list[str]:
        return [self.lstm.vocabulary.tokens[number] for number in sample.numbers]

    def _words(self, sample: SampledTitle, topic: str) -> tuple[str, ...]:
        """Returns the sample's words, with the topic's in place of its stand-in."""
        words = self._drawn(sample)
        return *words[: sample.topic.start], *title_words(topic), *words[sample.topic.stop :]

    def is_fit(self, sample: SampledTitle, topic: str) -> bool:
        """Tells whether the sample is new, says more than its topic, and neither stutters nor breaks off."""
        drawn = self._drawn(sample)
        dangles = drawn[0] in _NEVER_FIRST or drawn[-1] in _NEVER_LAST
        if dangles or len(drawn) - len(sample.topic) < 2:
            return False
        # An article may not agree with the topic, so it is safe only where it opens the title, as in "a guide to".
        if topic and {"a", "an"} & set(drawn[0 if sample.topic.start in (1, 2) else 1 :]):
            return False
        if any(first in _NEVER_LAST and second in _NEVER_FIRST for first, second in pairwise(drawn)):
            return False
        # A topic may repeat itself ("New York, New York"): that is the caller's choice, and no stutter.
        heard = title_words(topic)[0] if stutters(title_words(topic)) else topic
        return not stutters(self._words(sample, heard)) and not is_among(self._words(sample, topic), self.known_titles)

    def _most_coherent(self, samples: list[SampledTitle], topic: str, stand_ins: np.ndarray) -> list[SampledTitle]:
        """Keeps the best of each few samples."""
        if not topic:  # Rivals are of like length, or else the shortest would always win.
            samples = sorted(samples, key=lambda sample: len(sample.numbers))
        scores = FLUENCY_WEIGHT * np.array(self.lstm.fluencies([self._drawn(sample) for sample in samples]))
        for at, sample in enumerate(samples):
            versions = np.tile(sample.numbers, (len(stand_ins), 1))
            versions[:, sample.topic.start : sample.topic.stop] = stand_ins
            scores[at] += self.pairs.coherence(versions)
            if not topic:  # Common words are likely anywhere, and must not win for that alone.
                scores[at] -= FLUENCY_WEIGHT * self.counts[sample.numbers].log().mean().item()
        rivals = BEST_OF_WITH_TOPIC if topic else BEST_OF
        starts = range(0, len(samples), rivals)
        if topic:
            scores -= LENGTH_WEIGHT * np.array([len(sample.numbers) for sample in samples])
            # Relevance costs the most to judge, and cannot lift a sample that is far behind.
            to_beat = np.repeat([scores[start : start + rivals].max() for start in starts], rivals)[: len(samples)]
            close = np.flatnonzero(scores >= to_beat - RELEVANCE_WEIGHT * SPREAD_OF_RELEVANCE)
            relevance = np.full(len(samples), -np.inf)
            relevance[close] = similarities(topic, [" ".join(self._words(samples[at], "")) for at in close])
            scores += RELEVANCE_WEIGHT * relevance
        return [samples[start + scores[start : start + rivals].argmax()] for start in starts]

    def formatted(self, samples: list[SampledTitle], topic: str, rng: np.random.Generator) -> list[str]:
        """Types the samples as people would, and leaves out those that nobody would type."""
        drawn = [self._drawn(sample) for sample in samples]
        titles = []
        for sample, words, signs in zip(samples, drawn, self.lstm.break_signs(drawn), strict=True):
            title = self.style.format(words, signs, rng, sample.topic, topic)
            if title and MIN_WORDS <= _length(title) <= len(title.split()) <= MAX_WORDS:
                titles.append(title)
        return titles


def load_generator(path: Path) -> Generator:
    tensors, settings = load_model(path)
    if settings.get("task") != TASK:
        raise UserError(f"{path} is another kind of model. Make one for titles with `newsdesk train titles`.")
    tables = {name: tensors.pop(name).clone() for name in settings["tables"]}  # so that the file is let go
    lstm = TitleLstm.from_settings(settings["lstm"])
    lstm.load_state_dict(unpack(tensors))
    # The first release's models have neither pairs nor tiers.
    pairs = tables.get("pairs", torch.zeros(0, dtype=torch.int32))
    return Generator(
        lstm.eval(),
        TitleStyle.from_settings(settings["habits"]),
        tables["counts"],
        tables["unsayable"],
        tables["known_titles"].numpy(),
        WordPairs(pairs.numpy()),
        settings.get("tiers", {POPULAR: 1.0}),
    )


def _checked(topic: str) -> str:
    """Returns the topic on one line, without invisible characters, unless it is too long or harmful."""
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
    """Counts the words, but not a dash or an emoji that stands alone."""
    return sum(any(map(str.isalnum, chunk)) for chunk in title.split())
