"""Splits the labelled sentiment sets once for every model and baseline."""

import csv
import hashlib
import re
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from models.sentiment.labels import LABELS, LabelledText
from models.sentiment.reading import plain
from recipes.corpus import corpus_rows

WRITTEN = Path(__file__).with_name("written")
MINED = Path(__file__).with_name("labels") / "mined.csv"
MINED_FROM = (
    "unlabelled/community-titles",
    "frontpage/hn/train",
    "unlabelled/newswire",
    "unlabelled/stock-posts",
    "sentiment/finance-topics",
    "unlabelled/general-posts",
)
HEADLINES = MINED.with_name("headlines.csv")
HEADLINES_FROM = ("days/stories", "readers/bookmarks-stories", "sentiment/finance-topics")
ACCEPTED = MINED.with_name("accepted.csv")
THREE_LABEL_SETS = ("finance-tweets", "sentfin", "trader-tweets")
SPLIT_SETS = (*THREE_LABEL_SETS, "entity-tweets")
VALIDATION_PERCENT = 6
SHORT_LABELS = {label[:3]: label for label in LABELS}
HEADLINE_FIGURES = (
    ("finance-tweets", "weighted F1"),
    ("sentfin", "macro F1"),
    ("trader-tweets", "macro F1"),
    ("ambiguous-names", "macro F1"),
    ("ambiguous-names", "caught at 5% lost"),
    ("ambiguous-names", "off-topic AUC"),
    ("left-out companies", "off-topic AUC"),
    ("entity-tweets", "macro F1"),
)

# No training row, whether labelled, mined or written, asks about these or comes from their rows of company-mentions.
VALIDATION_COMPANIES = ("Caterpillar", "Twitch", "Carnival", "Nest", "Ripple", "Brave", "Verizon")
TEST_COMPANIES = ("Unity", "Jaguar", "Staples", "Frontier", "Discord", "Elastic", "Dominion", "Snowflake", "Dell")
LEFT_OUT = frozenset(name.lower() for name in VALIDATION_COMPANIES + TEST_COMPANIES)

rows_of = cache(corpus_rows)


class LabelledHeadline(NamedTuple):
    text: str
    entity: str
    label: str
    also: str  # This is a second label that a reader would accept, or "".


class AcceptedLabels(NamedTuple):
    text: str
    entity: str
    answers: tuple[tuple[str, ...], ...]  # Each labeller gave the best label, and perhaps another that would do.


@cache
def texts_of(name: str) -> list[str]:
    return [row.get("text") or row["headline"] for row in corpus_rows(name)]


def text_hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=5).hexdigest()


def mined_rows() -> list[dict[str, str]]:
    """Returns model-labelled rows, with the columns of company-mentions."""
    return _rows_by_hash(MINED, MINED_FROM)


def headlines(split: str) -> list[LabelledHeadline]:
    """Returns the model-labelled headlines of 2022 and 2023 that serve for `training`, `validation` or `test`."""
    rows = (row for row in _rows_by_hash(HEADLINES, HEADLINES_FROM) if row["split"] == split)
    return [LabelledHeadline(row["text"], row["entity"], row["label"], row["also"]) for row in rows]


def accepted_labels(split: str) -> list[AcceptedLabels]:
    """Returns the model-labelled headlines of `round 1`, `round 2` or `validation`. None is near a test's text."""
    return [
        AcceptedLabels(row["text"], row["entity"], tuple(map(_labels, filter(None, (row["first"], row["second"])))))
        for row in _rows_by_hash(ACCEPTED, (*HEADLINES_FROM, *MINED_FROM))
        if row["split"] == split
    ]


def _labels(short: str) -> tuple[str, ...]:
    return tuple(SHORT_LABELS[label] for label in short.split())


@cache
def _rows_by_hash(labels: Path, sources: tuple[str, ...]) -> list[dict[str, str]]:
    """Reads a file of labels, which names each text by its hash."""
    found = {text_hash(text): (text, source) for source in sources for text in texts_of(source)}
    with labels.open(encoding="utf-8") as file:
        groups = list(csv.DictReader(file))
    return [
        group | {"text": found[key][0], "source": found[key][1]} for group in groups for key in group["texts"].split()
    ]


def examples_of(name: str) -> list[LabelledText]:
    rows = mined_rows() if name == "mined" else rows_of(f"sentiment/{name}")
    return [LabelledText(row["text"], row["entity"], row["label"]) for row in rows]


def text_key(text: str) -> str:
    """Gives the same key for copies that differ in links, case or punctuation."""
    return re.sub(r"\W+", "", plain(text).lower())


def in_validation(text: str) -> bool:
    return zlib.crc32(text_key(text).encode()) % 100 < VALIDATION_PERCENT


def companies(names: tuple[str, ...]) -> list[LabelledText]:
    return [example for example in examples_of("company-mentions") if example.entity in names]


@cache
def validation_sets() -> dict[str, list[LabelledText]]:
    sets = {name: [e for e in examples_of(f"{name}/train") if in_validation(e.text)] for name in SPLIT_SETS}
    mentions = [e for e in examples_of("company-mentions") if e.entity.lower() not in LEFT_OUT]
    sets["company-mentions"] = [e for e in mentions if in_validation(e.text)]
    sets["mined"] = [e for e in examples_of("mined") if in_validation(e.text)]
    return sets | {"left-out companies": companies(VALIDATION_COMPANIES)}


def test_sets() -> dict[str, list[LabelledText]]:
    sets = {name: examples_of(f"{name}/test") for name in SPLIT_SETS}
    return sets | {"ambiguous-names": examples_of("ambiguous-names"), "left-out companies": companies(TEST_COMPANIES)}


@cache
def _reserved_keys() -> frozenset[str]:
    sets = [*validation_sets().values(), *test_sets().values()]
    return frozenset(text_key(example.text) for examples in sets for example in examples)


def may_train_on(text: str) -> bool:
    return text_key(text) not in _reserved_keys()


@cache
def training_examples(name: str) -> list[LabelledText]:
    examples = examples_of(f"{name}/train" if name in SPLIT_SETS else name)
    return [e for e in examples if e.entity.lower() not in LEFT_OUT and may_train_on(e.text)]


def written(name: str) -> str:
    """Returns a written file's text, without its comments."""
    return re.sub(r"(?m)^#.*\n", "", (WRITTEN / name).read_text("utf-8")).strip()


@cache
def written_examples(files: str = "*.psv") -> list[LabelledText]:
    """Returns model-labelled rows. A line is `label|company|text`, and the label's first three letters will do."""
    fields = (line.split("|", 2) for path in sorted(WRITTEN.glob(files)) for line in written(path.name).splitlines())
    examples = [LabelledText(text, entity, SHORT_LABELS[label]) for label, entity, text in filter(any, fields)]
    return [e for e in examples if e.entity.lower() not in LEFT_OUT and may_train_on(e.text)]


def written_lists(name: str) -> list[list[str]]:
    return [re.split(r", |\n", block) for block in written(name).split("\n\n")]


@cache
def company_names() -> tuple[list[str], list[str]]:
    """Returns the names with another meaning, and those without."""
    ambiguous, distinct = written_lists("names.txt")
    mentions = training_examples("company-mentions")
    for name in sorted({example.entity for example in mentions}):
        off_topic = [example.label == "off-topic" for example in mentions if example.entity == name]
        (ambiguous if sum(off_topic) > 0.06 * len(off_topic) else distinct).append(name)
    return ambiguous, distinct
