"""Makes the second stage's rows: labelled headlines, written frames, other names and prefixes."""

import re
from collections.abc import Iterator
from functools import cache
from random import Random
from typing import NamedTuple

from sklearn.feature_extraction.text import CountVectorizer

from models.sentiment.labels import OFF_TOPIC, POLARITIES
from models.sentiment.loss import Target, target_of
from models.sentiment.reading import BETWEEN_NAMES, mention_pattern, plain
from recipes.sentiment.data import (
    LEFT_OUT,
    SHORT_LABELS,
    LabelledHeadline,
    company_names,
    headlines,
    may_train_on,
    test_sets,
    texts_of,
    training_examples,
    written,
    written_examples,
    written_lists,
)
from recipes.sentiment.mining import OFF, WeightedText, any_name, names_in, ordinary_words, renamed, some

NEAR_COPY = 0.5  # Two texts have this share of their words in common.
SECOND_LABEL_SHARE = 0.2
DRAWS_OF_A_FRAME = 20
BANKS = ("Jefferies", "Morgan Stanley", "UBS", "Barclays", "Citi", "Wedbush", "Bernstein", "Baird", "BofA", "RBC")
NEUTRAL = target_of("neutral")


class Maker(NamedTuple):
    name: str
    ticker: str
    products: list[str]


def contrast_rows(random: Random) -> list[WeightedText]:
    parts = [_headlines(random), _frames(random), _other_names(random), unnamed_rows(random), prefix_rows(random)]
    return [row for part in parts for row in part if row.entity.lower() not in LEFT_OUT]


@cache
def training_headlines() -> list[LabelledHeadline]:
    """Leaves out the near copies of any test text."""
    rows = [row for row in headlines("training") if may_train_on(row.text)]
    tests = [row.text for rows in (headlines("test"), *test_sets().values()) for row in rows]
    words = CountVectorizer(binary=True).fit_transform(map(plain, [*(row.text for row in rows), *tests]))
    ours, theirs = words[: len(rows)], words[len(rows) :]
    shared = (ours @ theirs.T).tocoo()
    likeness = shared.data / (ours.getnnz(1)[shared.row] + theirs.getnnz(1)[shared.col] - shared.data)
    copies = set(shared.row[likeness >= NEAR_COPY].tolist())
    return [row for number, row in enumerate(rows) if number not in copies]


@cache
def _rivals() -> list[list[Maker]]:
    groups = [[line.split("|") for line in block.splitlines()] for block in written("products.txt").split("\n\n")]
    return [[Maker(name, ticker, products.split(", ")) for name, ticker, products in group] for group in groups]


@cache
def _owners() -> dict[str, str]:
    return {product: maker.name for group in _rivals() for maker in group for product in maker.products}


def _names(*names: str) -> str:
    return BETWEEN_NAMES.join(names)


def asked_as_watched(text: str, entity: str) -> str:
    """Adds the names that a watchlist would: a product's maker, or those of a maker's products that the text has."""
    if owner := _owners().get(entity):
        return _names(entity, owner)
    return _names(entity, *[name for name, maker in _owners().items() if maker == entity and name in text][:2])


def _target(row: LabelledHeadline) -> Target:
    if row.label in POLARITIES and row.also in POLARITIES:
        shares = {row.label: 1 - SECOND_LABEL_SHARE, row.also: SECOND_LABEL_SHARE}
        return (shares.get("positive", 0), shares.get("negative", 0), shares.get("neutral", 0), 0)
    return target_of(row.label)


def _both_ways(text: str, entity: str, target: Target) -> Iterator[WeightedText]:
    """A text that leaves its company out is read as it stands, and then with the name in front."""
    yield WeightedText(text, entity, target)
    yield WeightedText(f"{entity}: {text}", entity, target, 0.7)


def _headlines(random: Random) -> Iterator[WeightedText]:
    """Yields each headline as it is, as a watchlist with other names would ask, and under another name."""
    for row in training_headlines():
        text, entity, target = row.text, row.entity, _target(row)
        owner = _owners().get(entity)
        yield WeightedText(text, entity, target)
        yield WeightedText(text, asked_as_watched(text, entity), target)
        if row.label != OFF_TOPIC and random.random() < 0.6:
            name = any_name(random)
            yield WeightedText(renamed(text, entity, name), name, target)
        if owner and owner not in text and row.also != OFF_TOPIC:
            yield WeightedText(text, owner, target)
            if row.label != OFF_TOPIC and random.random() < 0.3:
                yield WeightedText(f"{owner}: {text}", owner, target)


def _frames(random: Random) -> Iterator[WeightedText]:
    for line in written("frames.txt").splitlines() * DRAWS_OF_A_FRAME:
        labels, frame = line.split("|")
        first, second = random.sample(random.choice(_rivals()), 2)
        if not re.search("{[ab]}", frame) and random.random() < 0.6:
            first, second = _invented_maker(random), _invented_maker(random)
        a, b = random.choice(first.products), random.choice(second.products)
        tickers = [maker.ticker or maker.name[:4].upper() for maker in (first, second)]
        slots = {"A": first.name, "B": second.name, "a": a, "b": b, "T": tickers[0], "U": tickers[1]}
        text = frame.format(**slots, C=random.choice(BANKS), n=random.randint(12, 95), m=random.randint(2, 28))
        for label, maker, product, ticker in zip(labels.split(), (first, second), (a, b), tickers, strict=False):
            target = target_of(SHORT_LABELS[label])
            others = [name for name in (product, ticker) if name and name in text]
            if maker.name in text:
                yield WeightedText(text, _names(maker.name, *others[: random.randint(0, 1)]), target)
            elif others and (others == [ticker] or random.random() < 0.25):
                yield WeightedText(text, _names(*random.sample([others[0], maker.name], 2)), target)
            else:
                yield from _both_ways(text, maker.name, target)
        if "{a}" in frame and random.random() < 0.3:
            stranger = random.choice(random.choice([group for group in _rivals() if first not in group])).name
            if stranger not in (first.name, second.name):
                yield WeightedText(text, stranger, OFF, 0.7)


def _invented_maker(random: Random) -> Maker:
    name = any_name(random) if random.random() < 0.8 else random.choice(written_lists("prefixes.txt")[1])
    return Maker(name, random.choice(_short_words()).upper(), [""])


@cache
def _short_words() -> list[str]:
    return [word for word in ordinary_words() if len(word) == 4]


def _other_names(random: Random) -> Iterator[WeightedText]:
    """Teaches that a ticker or another name stands for the company only where it is used as a name."""
    for text, entity, label in written_examples("tickers.psv") * 5:
        names = entity.split(BETWEEN_NAMES)
        yield WeightedText(text, _names(*random.sample(names, len(names))), target_of(label))
    words = {*_short_words(), *(name.lower() for name in company_names()[0])} - LEFT_OUT
    for text in some(random, texts_of("unlabelled/newswire"), 1500):
        if found := sorted(words.intersection(text.split()[1:])):
            yield WeightedText(text, _names(*random.sample([random.choice(found), any_name(random)], 2)), OFF)
    for text, entity, label in some(random, training_examples("mined"), 1200):
        yield WeightedText(text, _names(*random.sample([entity, any_name(random)], 2)), target_of(label))


def unnamed_rows(random: Random) -> Iterator[WeightedText]:
    """A headline whose subject was cut off is the company's own, and one with another subject is not."""
    for text, entity, label in some(random, training_examples("mined"), 6000):
        subject = re.match(rf"{re.escape(entity)}(?:'s|:)? (?=[a-z])(?!and |to |is |vs)", text)
        if subject and label != OFF_TOPIC:
            yield from _both_ways(text[subject.end() :], any_name(random), target_of(label))
    for source in ("frontpage/hn/train", "unlabelled/community-titles", "unlabelled/general-posts"):
        for text in some(random, texts_of(source), 500):
            if len(text.split()) > 6 and not mention_pattern(name := any_name(random)).search(text):
                yield WeightedText(text, name, OFF, 0.7)


def prefix_rows(random: Random) -> Iterator[WeightedText]:
    """Asks about what stands before a colon, by itself. A company is neutral, and anything else is off-topic."""
    labels, companies = written_lists("prefixes.txt")
    makers = [name for group in _rivals() for maker in group for name in (maker.name, maker.ticker) if name]
    known = [*companies * 4, *makers * 2, *_owners(), *company_names()[0] * 2, *company_names()[1]]
    listed = sorted({example.entity for example in training_examples("sentfin") if " " in example.entity})
    for name in [*known, *some(random, listed, 300), *some(random, ordinary_words(), 200)]:
        if name.capitalize() not in labels:
            yield WeightedText(name, name, NEUTRAL)
    titles = some(random, texts_of("unlabelled/community-titles"), 700)
    openings = [" ".join(plain(title).split()[: random.randint(3, 5)]) for title in titles]
    for label in [*labels * 5, *(opening for opening in openings if opening and not names_in(opening))]:
        yield WeightedText(label, label, OFF)
