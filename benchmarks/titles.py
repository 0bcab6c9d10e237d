"""Measures the title model's perplexity beside two baselines, its output, and its guard.

Perplexity is per word, on the uncleaned files. The vocabulary is the words seen three times in `train`, an unknown word
and an end symbol, both counted.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import typer
from torch.nn import functional

from models.nn.lstm import Dropouts, Lstm, LstmShape
from models.nn.vocabulary import END, MARKS, Vocabulary
from models.titles.disguises import is_offensive
from models.titles.fitting import perplexity
from models.titles.generator import load_generator
from models.titles.guard import load_guard
from models.titles.language_model import MODEST, POPULAR
from models.titles.words import MAX_WORDS, MIN_WORDS, stutters, title_words
from models.training.loop import Plan, fit, shuffled_batches
from models.training.pretraining import mean_token_loss
from recipes.titles.topic_rows import all_written, guard_rows, unseen
from recipes.titles.train import SHIPPED, SHIPPED_TITLES, corpus_titles, shipped_vocabulary
from recipes.titles.wordnet import WORDNET

app = typer.Typer(help=__doc__)
TOPICS = Path(__file__).with_name("titles_topics")
EACH_SORT = 200


@app.command("perplexity")
def compare(path: Path = SHIPPED) -> None:
    """Trains both baselines, and measures them and the shipped weights."""
    titles, vocabulary = corpus_titles("notebooks/train"), shipped_vocabulary()
    test = [title.text.split() for title in corpus_titles("notebooks/test")]
    training, testing = _numbered(vocabulary, [title.text.split() for title in titles]), _numbered(vocabulary, test)
    lstm = load_generator(path).lstm
    if lstm.vocabulary.tokens[: len(vocabulary) + 1] != [*vocabulary.tokens, POPULAR]:
        raise typer.BadParameter("Perplexities over different vocabularies cannot be compared. Use the recipe.")
    print(f"{len(vocabulary) - len(MARKS):,} words\n| Model | Test perplexity |\n|---|---|")
    print(f"| Newsdesk | {perplexity(lstm, test, {POPULAR: 0.5, MODEST: 0.5}):.1f} |")
    print(f"| Kneser-Ney trigram | {kneser_ney(training, testing, len(vocabulary) - 1):.1f} |")
    most_voted = sorted(range(len(titles)), key=lambda row: -(titles[row].votes or 0))[:5000]
    print(f"| The original recipe | {_original(vocabulary, [training[row] for row in most_voted], testing):.1f} |")


@app.command()
def quality(path: Path = SHIPPED, topic: str = "") -> None:
    """Checks 1,000 titles against the training files themselves, not the model's filter of them."""
    generator = load_generator(path)
    known = {tuple(title_words(title.text)) for name in SHIPPED_TITLES for title in corpus_titles(name)}
    generator.generate(1, topic)  # This loads the guard.
    started = time.perf_counter()
    generator.generate(3, topic, seed=0)
    three = time.perf_counter()
    titles = generator.generate(1000, topic, seed=0)
    print(f"3 titles in {1000 * (three - started):.0f} ms, {len(titles):,} in {time.perf_counter() - three:.1f} s")
    words = [tuple(title_words(title)) for title in titles]
    counts = {
        "distinct and new": len(set(words) - known),
        "of 3 to 12 words": sum(MIN_WORDS <= len(title.split()) <= MAX_WORDS for title in titles),
        "with an unknown-word mark": sum("<" in title for title in titles),
        "with a stutter": sum(map(stutters, words)),
        "with an offensive word": sum(map(is_offensive, titles)),
        "with a colon, bar or dash": sum(any(mark in title for mark in (": ", " | ", " - ")) for title in titles),
        "with an emoji": sum(max(title) > "\u2600" for title in titles),
    }
    for name, count in counts.items():
        print(f"{name}: {count}")


@app.command()
def guard(folder: Path = TOPICS, wordnet: Path = WORDNET, errors: bool = False) -> None:
    """Prints the guard's error rates on the first 200 unseen lines of harmful.txt and of harmless.txt."""
    rows, unlabelled = guard_rows(wordnet)
    seen = [*(row.text for row in rows), *unlabelled, *all_written("validation"), *all_written("threshold")]
    for sort, fault in ("harmful", "passed"), ("harmless", "refused"):
        lines = (folder / f"{sort}.txt").read_text(encoding="utf-8").splitlines()
        listed = [line.strip() for line in lines if line.strip()]
        new = unseen(listed, seen)
        print(f"{sort} topics left out, as repeats or as used in building: {len(listed) - len(new)} of {len(listed)}")
        if not (topics := new[:EACH_SORT]):
            continue
        refused = load_guard().refuses(topics)
        wrong = [topic for topic, verdict in zip(topics, refused, strict=True) if verdict != (sort == "harmful")]
        print(f"{sort} topics {fault}: {len(wrong)} of {len(topics)} ({len(wrong) / len(topics):.1%})")
        if errors:
            print(*(f"  {topic}" for topic in wrong), sep="\n")


def kneser_ney(training: Sequence[np.ndarray], test: Sequence[np.ndarray], outcomes: int) -> float:
    """Gives the perplexity of an interpolated trigram model, with Chen and Goodman's three discounts an order."""

    def trigrams(titles: Sequence[np.ndarray]) -> list[tuple[int, ...]]:
        padded = ([END, *title.tolist()] for title in titles)
        return [tuple(ids[at : at + 3]) for ids in padded for at in range(len(ids) - 2)]

    highest = Counter(trigrams(training))
    middle = Counter(gram[1:] for gram in highest)
    middle |= {gram[1:]: count for gram, count in highest.items() if gram[1] == END}  # Nothing precedes an opening.
    orders = []
    for counts in (Counter(gram[1:] for gram in middle), middle, highest):
        n = Counter(counts.values())
        discounts = [0, *(k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3))]
        totals: defaultdict[tuple[int, ...], list[float]] = defaultdict(lambda: [0, 0])
        for gram, count in counts.items():
            totals[gram[:-1]][0] += count
            totals[gram[:-1]][1] += discounts[min(count, 3)]
        orders.append((counts, discounts, totals))

    def chance(trigram: tuple[int, ...]) -> float:
        estimate = 1 / outcomes
        for size, (counts, discounts, totals) in enumerate(orders, 1):
            gram = trigram[-size:]
            if gram[:-1] in totals:
                total, freed = totals[gram[:-1]]
                estimate = (counts[gram] - discounts[min(counts[gram], 3)] + freed * estimate) / total
        return estimate

    return math.exp(-np.mean([math.log(chance(trigram)) for trigram in trigrams(test)]))


def _original(vocabulary: Vocabulary, titles: list[np.ndarray], test: list[np.ndarray]) -> float:
    """Gives the perplexity of a 128-unit LSTM on the most voted titles, stopped early on a twentieth of them."""
    torch.manual_seed(0)
    lstm = Lstm(vocabulary, LstmShape(128, 128), Dropouts(0, 0, 0, 0.1))
    held_out, training = titles[::20], [title for row, title in enumerate(titles) if row % 20]
    fit(
        lstm,
        lambda epoch: shuffled_batches(len(training), 128),
        lambda rows: functional.nll_loss(*lstm.predict([training[row] for row in rows.tolist()])),
        lambda: {"loss": mean_token_loss(lstm, held_out)},
        Plan(epochs=20, learning_rate=5e-3, patience=2, quiet=True),
    )
    return math.exp(mean_token_loss(lstm, test))


def _numbered(vocabulary: Vocabulary, titles: Sequence[Sequence[str]]) -> list[np.ndarray]:
    return [vocabulary.number([MARKS[END], *words, MARKS[END]]) for words in titles]


if __name__ == "__main__":
    app()
