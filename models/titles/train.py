"""From titles to a generator."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

import torch
from spellchecker import SpellChecker
from torch import Tensor

from models.errors import UserError
from models.nn.vocabulary import END, Vocabulary
from models.titles.cleaning import Cleaned
from models.titles.disguises import is_offensive
from models.titles.fitting import TitleConfig, Worded, fit_language_model, tiers_by_votes
from models.titles.generator import Generator
from models.titles.habits import learn_habits
from models.titles.language_model import SUBJECT, TITLE_MARKS, TitleLstm
from models.titles.novelty import fingerprints
from models.titles.words import CONNECTORS
from models.training.loop import History
from models.training.pretraining import Pretraining

FEWEST_TITLES = 20
_AFTER_A_SUBJECT = {"dataset", "data", "classification", "prediction", "analysis", "eda", "visualization", ""}


def train_language_model(
    cleaned: Cleaned, recipe: TitleConfig, pretraining: Pretraining | None, words: Sequence[str] = ()
) -> tuple[TitleLstm, History]:
    """The vocabulary is `words`, or else the titles' own."""
    if len(cleaned.words) < FEWEST_TITLES:
        raise UserError(f"Only {len(cleaned.words)} usable titles were found. Give at least {FEWEST_TITLES}.")
    tiers = tiers_by_votes([title.votes for title in cleaned.titles])
    titles = list(map(Worded, cleaned.words, tiers))
    # A small corpus cannot spare its rare words.
    min_count = 1 if len(titles) < 5000 else 2 if len(titles) < 30_000 else 3
    vocabulary = Vocabulary([*(words or Vocabulary.count(cleaned.words, min_count=min_count).tokens), *TITLE_MARKS])
    return fit_language_model(vocabulary, titles, recipe, pretraining)


def build_generator(lstm: TitleLstm, cleaned: Cleaned, other_texts: Sequence[str]) -> Generator:
    vocabulary = lstm.vocabulary
    counts = Counter(chain.from_iterable(cleaned.words))
    habits = learn_habits(lstm, [title.text for title in cleaned.titles], other_texts)
    dictionary = SpellChecker()
    readable = {word for word in counts if word in dictionary or word in habits.spellings or word.isdigit()}
    subjects = torch.from_numpy(vocabulary.number(_subjects(cleaned.words, counts, dictionary, vocabulary))).long()
    with torch.no_grad():
        lstm.embeddings.weight[vocabulary.numbers[SUBJECT]] = lstm.embeddings.weight[subjects].mean(0)
    return Generator(
        lstm,
        habits,
        counts=torch.tensor([counts[token] for token in vocabulary.tokens], dtype=torch.int32),
        unsayable=_unsayable(vocabulary, counts, readable),
        subjects=subjects,
        known_titles=torch.from_numpy(fingerprints([*cleaned.words, *cleaned.as_given])),
    )


def _subjects(
    titles: Sequence[Sequence[str]], counts: Counter[str], dictionary: SpellChecker, vocabulary: Vocabulary
) -> list[str]:
    """Words that alone name what a notebook is about, found by their frame: "eda on [mushroom] dataset"."""
    frames: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for words in titles:
        for before, word, after in zip(["of", *words], words, [*words[1:], ""], strict=False):
            if before in CONNECTORS and after in _AFTER_A_SUBJECT:
                frames[word][after] += 1
    subjects = [
        word
        for word, followers in frames.items()
        if followers["dataset"] and len(followers) >= 3 and followers.total() >= counts[word] / 6
        if word in dictionary and word not in CONNECTORS and not word.endswith(("ed", "ing"))
        if counts[word] < len(titles) / 300  # A famous subject would bring its own story: survival, on the Titanic.
    ]
    # Titles of another genre have no such frames; their rarer words are the nearest thing.
    kept = [word for word in vocabulary.tokens if counts[word]]
    return subjects if len(subjects) >= 10 else kept[len(kept) // 2 :]


def _unsayable(vocabulary: Vocabulary, counts: Counter[str], readable: set[str]) -> Tensor:
    """Marks, offensive words, and in a large corpus the rare strings that are neither words nor known terms."""
    least = max(1, counts.total() // 5000)

    def sayable(token: str) -> bool:
        stem = token.rstrip("0123456789")  # resnet50
        known = token in readable or stem in readable or token.removesuffix("s") in readable or counts[token] >= least
        return counts[token] > 0 and known and not is_offensive(token)

    return torch.tensor([not sayable(token) and number != END for number, token in enumerate(vocabulary.tokens)])
