"""Makes the training rows that no set provides: mined namesakes and swapped names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import nan
from random import Random
from string import ascii_uppercase
from typing import NamedTuple

from models.sentiment.labels import OFF_TOPIC, LabelledText
from models.sentiment.loss import ON_TOPIC, Target, target_of
from models.sentiment.reading import mention_pattern, plain
from recipes.sentiment.data import (
    LEFT_OUT,
    THREE_LABEL_SETS,
    company_names,
    may_train_on,
    mined_rows,
    rows_of,
    texts_of,
    training_examples,
    written_examples,
)

WORD = re.compile(r"\w[\w&-]*")
STRAY = "$SPY $QQQ $AAPL $TSLA $BTC #stocks #news #breaking #investing 🤔 😮 😳 😅 😂 🚀 📈 📉 💰".split()  # noqa: SIM905
LABELLED = (*THREE_LABEL_SETS, "company-mentions", "mined", "written")
FORUMS = ("hn", "community", "frontpage/hn/train", "unlabelled/community-titles")
OFF = target_of(OFF_TOPIC)


class WeightedText(NamedTuple):
    text: str
    entity: str
    target: Target
    weight: float = 1.0


def some(random: Random, rows: Sequence, count: int) -> list:
    return random.sample(rows, min(count, len(rows)))


@cache
def _names_by_first_word() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in (name for group in company_names() for name in group):
        names.setdefault(WORD.findall(name.lower())[0], []).append(name)
    return names


def names_in(text: str) -> list[str]:
    known = _names_by_first_word()
    candidates = (name for word in dict.fromkeys(WORD.findall(text.lower())) for name in known.get(word, ()))
    return [name for name in candidates if name.isalpha() or name.lower() in text.lower()]


@cache
def ordinary_words() -> list[str]:
    """Finds words that newswire nearly always writes in lower case, and that no set treats as an entity."""
    counts = Counter(word for text in texts_of("unlabelled/newswire")[::4] for word in text.split()[1:])
    entities = {e.entity.lower() for name in ("sentfin", "company-mentions") for e in training_examples(name)}
    common = [word for word, count in counts.most_common(9000)[150:] if count > 8 * counts[word.capitalize()]]
    words = [word for word in common if word.isalpha() and word.islower() and not word.endswith(("ed", "ly", "s"))]
    return [word for word in words if len(word) > 3 and word not in entities and word not in LEFT_OUT]


def any_name(random: Random) -> str:
    ambiguous, distinct = company_names()
    return random.choice(random.choices([ambiguous, ordinary_words(), distinct], [5, 3, 2])[0]).capitalize()


def renamed(text: str, entity: str, name: str) -> str:
    return mention_pattern(entity).sub(lambda old: name.lower() if old[0].islower() else name, text)


def labelled_rows(random: Random, sets: Sequence[str]) -> Iterator[WeightedText]:
    """Yields the sets' own labels, each saying no more than its annotators were asked."""
    for name in sets:
        for text, entity, label in written_examples() if name == "written" else training_examples(name):
            general = name == "finance-tweets" and label == "neutral"
            yield WeightedText(decorated(random, text, entity), entity, (0, 0, 1, nan) if general else target_of(label))


def decorated(random: Random, text: str, entity: str) -> str:
    """Now and then adds a stray cashtag, hashtag or emoji, which should leave the answer for a company as it is."""
    if not entity or random.random() > 0.15:
        return text
    cashtag = "$" + "".join(random.choices(ascii_uppercase, k=random.randint(2, 4)))
    extra = random.choice([cashtag, cashtag, *random.choices(STRAY, k=3)])
    return f"{extra} {text}" if random.random() < 0.3 else f"{text} {extra}"


def supporting_rows(random: Random, share: float = 1.0) -> list[WeightedText]:
    """Draws rows so that every style has both classes and no name gives its class away."""
    parts = [_noisy_sets(random), _unnamed(random), _namesakes(random), _swaps(random), _rivals(random)]
    rows = [row for part in parts for row in part if random.random() < share]
    return [row for row in rows if row.entity.lower() not in LEFT_OUT and may_train_on(row.text)]


def _noisy_sets(random: Random) -> Iterator[WeightedText]:
    for name, count, weight in (("entity-tweets", 3000, 0.3), ("apple-tweets", 900, 0.6)):
        for text, entity, label in some(random, training_examples(name), count):
            yield WeightedText(text, entity, target_of(label), weight)
    for name, count in (("stockemotions", 1800), ("surge", 250)):  # Neither offered "neutral".
        for text, entity, label in some(random, training_examples(name), count):
            yield WeightedText(
                text, random.choice([entity, ""]), (label == "positive", label == "negative", nan, 0), 0.5
            )


def _unnamed(random: Random) -> Iterator[WeightedText]:
    mentions = [row for row in rows_of("sentiment/company-mentions") if row["entity"].lower() not in LEFT_OUT]
    for row in some(random, mentions + mined_rows(), 6000):
        if row["business"] == "0":
            yield WeightedText(row["text"], "", OFF)
        elif row["label"] != OFF_TOPIC and row["source"] in FORUMS:
            yield WeightedText(row["text"], "", target_of(row["label"]), 0.7)
        else:
            yield WeightedText(row["text"], "", ON_TOPIC)
    for row in some(random, rows_of("sentiment/finance-topics"), 6000):
        if row["topic"] == "politics":
            yield WeightedText(row["text"], "", OFF, 0.7)
        elif row["topic"] != "general-news" and random.random() < 0.12:
            yield WeightedText(row["text"], "", ON_TOPIC)
    for text in some(random, texts_of("unlabelled/general-posts"), 500):
        if not names_in(text) and "$" not in text:
            yield WeightedText(text, "", OFF, 0.7)
    entities = Counter(example.text for example in training_examples("sentfin"))
    for text, _, label in some(random, training_examples("sentfin"), 1200):
        if entities[text] == 1:
            yield WeightedText(text, "", target_of(label), 0.7)


def _namesakes(random: Random) -> Iterator[WeightedText]:
    """Asks about an ordinary word as if it were a company."""
    seen: Counter[str] = Counter()
    ambiguous = {name.lower() for name in company_names()[0]}
    for text in some(random, texts_of("unlabelled/newswire"), 60_000):
        for word in sorted(ambiguous.intersection(text.split()[1:])):
            seen[word] += 1
            if seen[word] <= 6:
                yield _namesake(random, text, word)
    ordinary = set(ordinary_words())
    sources = "unlabelled/newswire unlabelled/community-titles frontpage/hn/train unlabelled/general-posts"
    for source in (*sources.split(), "unlabelled/stock-posts"):
        for text in some(random, texts_of(source), 450):
            if words := [word for word in text.split() if word in ordinary]:
                yield _namesake(random, text, random.choice(words))


def _namesake(random: Random, text: str, word: str) -> WeightedText:
    name = word.capitalize()  # In the text too, half the time: case must not give it away.
    return WeightedText(mention_pattern(word).sub(name, text) if random.random() < 0.5 else text, name, OFF)


def _swaps(random: Random) -> Iterator[WeightedText]:
    """Makes a text about one company be about another, or asks about one that it never names."""
    for text, entity, label in some(random, _named(), 6000) + some(random, _sentfin_companies(), 700):
        name = any_name(random)
        yield WeightedText(renamed(text, entity, name), name, target_of(label))
    for example in some(random, training_examples("company-mentions"), 400):
        if (name := any_name(random)).lower() not in example.text.lower():
            yield WeightedText(example.text, name, OFF, 0.5)


def _rivals(random: Random) -> Iterator[WeightedText]:
    """Renames both companies of a written text, so that only the grammar tells who gains."""
    by_text: dict[str, list[LabelledText]] = {}
    for example in filter(is_named, written_examples()):
        by_text.setdefault(example.text, []).append(example)
    for text, sides in [(text, sides) for text, sides in by_text.items() if len(sides) == 2] * 5:
        first, second = any_name(random), any_name(random)
        if first != second and not any(name.lower() in text.lower() for name in (first, second)):
            recast = renamed(renamed(text, sides[0].entity, first), sides[1].entity, second)
            yield WeightedText(recast, first, target_of(sides[0].label))
            yield WeightedText(recast, second, target_of(sides[1].label))


def is_named(example: LabelledText) -> bool:
    text, entity, label = example
    return label != OFF_TOPIC and bool(entity) and bool(mention_pattern(entity).search(plain(text)))


@cache
def _named() -> list[LabelledText]:
    examples = training_examples("company-mentions") + training_examples("mined") + written_examples()
    return list(filter(is_named, examples))


@cache
def _sentfin_companies() -> list[LabelledText]:
    about_a_company = re.compile(r"\b(Q[1-4]|net|profit|shares|stake|target|CEO|order|buy|sell)\b", re.IGNORECASE)
    return [e for e in training_examples("sentfin") if is_named(e) and about_a_company.search(e.text)]
