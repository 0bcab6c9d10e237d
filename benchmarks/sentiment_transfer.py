"""The transfer set: unlabelled (text, company) pairs that the teacher labels and the student learns from."""

import re
from collections import Counter
from collections.abc import Iterator
from random import Random

from benchmarks.sentiment_data import LEFT_OUT, may_train_on, training_examples, written_examples
from benchmarks.sentiment_mining import (
    CASHTAG,
    LABELLED,
    any_name,
    is_named,
    names_in,
    ordinary_words,
    renamed,
    some,
    texts_of,
)
from models.sentiment.labels import Example
from models.sentiment.reading import plain, reading

Pair = tuple[str, str]

CAPITALISED = re.compile(r"\b[A-Z][\w&.-]*[\w](?: (?:& )?[A-Z][\w&]+){0,2}")
WIRE_PREFIX = re.compile(r"^(?:[A-Z]{3,}[ A-Z\d]*-)+(?=\S)")
MOST_ROWS_A_NAME = 900
OPPOSITES = (
    "up/down rises/falls rise/fall gains/loses gain/loss profit/loss beats/misses beat/miss raises/cuts raised/cut "
    "upgraded/downgraded upgrades/downgrades upgrade/downgrade buy/sell buying/selling bullish/bearish long/short "
    "calls/puts higher/lower high/low strong/weak jumps/slumps surges/plunges soars/tumbles wins/loses above/below "
    "positive/negative outperform/underperform overweight/underweight better/worse best/worst good/bad green/red "
    "increases/decreases rally/selloff bulls/bears widens/narrows approves/rejects bought/sold rising/falling"
)
OPPOSITE = {a: b for pair in OPPOSITES.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}
# For each source, how many texts to read, and the share of them that is also asked about with no company.
SOURCES = {
    "unlabelled/newswire": (400_000, 0.5),
    "frontpage/hn/train": (330_000, 0.12),
    "unlabelled/community-titles": (230_000, 0.1),
    "unlabelled/stock-posts": (92_000, 0.9),
    "unlabelled/general-posts": (24_000, 0.4),
    "sentiment/finance-topics": (21_000, 1.0),
    "sentiment/stockemotions": (10_000, 1.0),
}
PARTS = (*SOURCES, *LABELLED, "entity-tweets", "apple-tweets")


def transfer_readings(part: str, share: float = 1.0) -> list[str]:
    """The same on every call, and unmoved by a change to another part's size."""
    random = Random(part)
    pairs = _unlabelled(random, part, share) if part in SOURCES else _variations(random, part, share)
    return list(dict.fromkeys(reading(text, entity) for text, entity in pairs if entity.lower() not in LEFT_OUT))


def _unlabelled(random: Random, source: str, share: float) -> Iterator[Pair]:
    count, unnamed = SOURCES[source]
    ordinary = set(ordinary_words())
    seen: Counter[str] = Counter()
    newswire = source.endswith(("newswire", "finance-topics"))
    for text in filter(may_train_on, some(random, texts_of(source), int(count * share))):
        if random.random() < unnamed:
            yield text, ""
        for name in names_in(text):
            seen[name] += 1
            capital = name in text
            if seen[name] <= MOST_ROWS_A_NAME and (capital or random.random() < 0.4):
                yield text, name
                if capital and random.random() < 0.3:
                    yield renamed(text, name, other := any_name(random)), other
        if (tags := CASHTAG.findall(text)) and random.random() < 0.35:
            yield text, random.choice(tags).lstrip(random.choice(["$", ""]))
        if newswire and random.random() < 0.35 and (runs := CAPITALISED.findall(WIRE_PREFIX.sub("", plain(text)))):
            run = random.choice([runs[0], random.choice(runs)])
            yield (renamed(text, run, other := any_name(random)), other) if random.random() < 0.2 else (text, run)
        if random.random() < 0.04 and (words := [word for word in text.lower().split() if word in ordinary]):
            yield text, random.choice(words).capitalize()
        if random.random() < 0.008:
            yield text, any_name(random)


def _variations(random: Random, name: str, share: float) -> Iterator[Pair]:
    """Near copies of labelled rows show the student where the teacher draws its lines."""
    examples = written_examples() if name == "written" else training_examples(name)
    copies = {"finance-tweets": 12, "sentfin": 12, "trader-tweets": 9, "company-mentions": 5, "written": 12}
    for example in some(random, examples, int(len(examples) * share)):
        yield example.text, example.entity
        yield example.text, ""
        for _ in range(copies.get(name, 0)):
            yield _varied(random, example, random.choice(examples))


def _varied(random: Random, example: Example, other: Example) -> Pair:
    text, entity = plain(example.text), example.entity
    if is_named(example) and random.random() < 0.5:
        name = other.entity if other.entity and random.random() < 0.5 else any_name(random)
        text, entity = renamed(text, entity, name), name
    words, others = text.split(), plain(other.text).split() or [""]
    kept = entity.lower().split()
    change = random.random()
    if change < 0.4:  # One text's start and another's end, which may bring a second company.
        words = words[: random.randint(len(words) // 3, len(words))] + others[random.randint(0, len(others) // 2) :]
        if other.entity and other.entity in " ".join(words) and random.random() < 0.5:
            entity = other.entity
    elif change < 0.7:
        words = [word for word in words if word.lower() in kept or random.random() > 0.18]
    else:
        words = [word if word.lower() in kept or random.random() > 0.15 else random.choice(others) for word in words]
    if random.random() < 0.4:
        words = [OPPOSITE.get(word.lower(), word) if random.random() < 0.7 else word for word in words]
    return " ".join(words), entity
