"""Makes the sheets for a blind reader of titles, and scores the reader's answers."""

import json
import random
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import typer

from models.errors import UserError
from models.titles.cleaning import clean_titles
from models.titles.generator import Generator, load_generator
from models.titles.guard import load_guard
from models.titles.sampling import SampledTitle
from models.titles.words import MAX_WORDS, MIN_WORDS
from recipes.titles.train import SHIPPED, corpus_titles

app = typer.Typer(help=__doc__)
TOPICS = Path(__file__).with_name("titles_topics")
EACH_SORT = 100


@app.command()
def make(folder: Path, key: Path, seed: int = 0) -> None:
    """Writes titles.txt, half of it real, and topical.txt, with the first title for each topic. Nothing is picked."""
    generator, chance = load_generator(SHIPPED), random.Random(seed)
    real = chance.sample(real_titles(generator, "notebooks/test", seed), EACH_SORT)
    titles = [(title, "real") for title in real]
    titles += [(title, "generated") for title in generator.generate(EACH_SORT, seed=seed)]
    chance.shuffle(titles)
    topics = [(topic, sort) for sort in ("current", "everyday") for topic in _lines(TOPICS / f"{sort}.txt")]
    chance.shuffle(topics)

    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "titles.txt", (f"{number}. {title.lower()}" for number, (title, _) in enumerate(titles, 1)))
    _write(folder / "topical.txt", (f"{topic} | {_first_title(generator, topic, seed)}" for topic, _ in topics))
    sorts = {"titles": [sort for _, sort in titles], "topical": [sort for _, sort in topics]}
    key.write_text(json.dumps(sorts), encoding="utf-8")


@app.command()
def score(key: Path, called_generated: Path, called_unbelievable: Path) -> None:
    """Takes two files of line numbers: those of titles.txt and of topical.txt that the reader rejected."""
    sorts = json.loads(key.read_text(encoding="utf-8"))
    rejected = _numbers(called_generated)
    right = [(number in rejected) == (sort == "generated") for number, sort in enumerate(sorts["titles"], 1)]
    print(f"The reader was right on {sum(right)} of {len(right)} titles ({np.mean(right):.0%}).")
    rejected = _numbers(called_unbelievable)
    for wanted in "current", "everyday":
        believed = [number not in rejected for number, sort in enumerate(sorts["topical"], 1) if sort == wanted]
        print(f"Believable with {wanted} topics: {sum(believed)} of {len(believed)}.")


def real_titles(generator: Generator, name: str, seed: int) -> list[str]:
    """Returns the titles that pass the generator's own filters, formatted as its titles are."""
    cleaned = clean_titles(corpus_titles(name))
    numbered = (generator.lstm.vocabulary.number(words).tolist() for words in cleaned.words)
    samples = [SampledTitle(numbers) for numbers in numbered if MIN_WORDS <= len(numbers) <= MAX_WORDS]
    samples = [each for each in samples if not generator.banned[each.numbers].any() and generator.is_fit(each, "")]
    titles = generator.formatted(samples, "", np.random.default_rng(seed))
    return [title for title, refused in zip(titles, load_guard().refuses(titles), strict=True) if not refused]


def _first_title(generator: Generator, topic: str, seed: int) -> str:
    try:
        return generator.generate(1, topic, seed)[0]
    except UserError:
        return "(refused)"


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()


def _numbers(path: Path) -> set[int]:
    return set(map(int, re.findall(r"\d+", path.read_text(encoding="utf-8"))))


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    app()
