"""Counts how common each term is in news, and how often it is a name, and has the reader say what it means."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from models.events.terms import Lexicon
from models.nn.stemming import stem
from models.reader.reader import Reader
from recipes.reader.data import LabelledStory

FEWEST_STORIES = 3
WIDTH = 96
COUNTS = (
    "two three four five six seven eight nine ten eleven twelve",
    "second third fourth fifth sixth seventh eighth ninth tenth",
    "ii iii iv",
)


def count_lexicon(stories: Sequence[LabelledStory], reader: Reader) -> Lexicon:
    outcomes = _outcomes()
    texts = [text for story in stories for text in (story.headline, story.summary)]
    uses = Counter(word for text in texts for word in re.findall(r"[a-z]+", text.lower()))
    stems = {word: stem(word) for word, count in uses.items() if count >= 2 or stem(word) in outcomes}
    stems |= {word: str(count) for words in COUNTS for count, word in enumerate(words.split(), 2)}
    stems = {word: term for word, term in stems.items() if word != term}
    plain = Lexicon(stems, dict.fromkeys([*stems.values(), *uses], (1.0, 0.0)), {}, np.empty(0, np.float32))

    stories_with, within, capitals = Counter[str](), Counter[str](), Counter[str]()
    for story in stories:
        stories_with.update(plain.terms(story.headline, story.summary).anywhere)
        for sentence in (story.headline, *re.split(r"[.?!:] ", story.summary)):
            words = [token for token in plain.tokens(sentence) if token.word][1:]
            if 2 * sum(token.word.islower() for token in words) >= len(words):  # Title Case tells nothing.
                within.update(token.term for token in words)
                capitals.update(token.term for token in words if not token.word.islower())
    usages = {
        term: (float(f"{count / len(stories):.2g}"), round((capitals[term] + 0.5) / (within[term] + 1), 2))
        for term, count in sorted(stories_with.items())
        if count >= FEWEST_STORIES or term in outcomes
    }
    commonest = {stems.get(word, word): word for word, _ in reversed(uses.most_common())}
    vectors = reader.read([(commonest.get(term, term), "") for term in usages]).vectors
    vectors -= vectors.mean(0)
    meanings = functional.normalize(vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -WIDTH:])
    known = {word: term for word, term in sorted(stems.items()) if term in usages}
    return Lexicon(known, usages, outcomes, meanings.numpy())


def _outcomes() -> dict[str, list[str]]:
    answers = defaultdict(list)
    for line in Path(__file__).with_name("outcomes.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            question, _, choices = line.partition(": ")
            for number, words in enumerate(choices.split("|")):
                for term in dict.fromkeys(map(stem, words.split())):
                    answers[term].append(f"{question}:{number}")
    return dict(answers)
