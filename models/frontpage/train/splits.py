"""Earlier rows train, later ones validate, and the latest are kept for the report."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from models.errors import UserError
from models.frontpage.items import Example, plain_item

HELD_OUT_SHARE = 0.15  # for validation, and as much again for the test
MOST_HELD_OUT = 12_000
LEAST_OF_EACH = 10


@dataclass(frozen=True)
class Split:
    train: Sequence[Example]
    valid: Sequence[Example]
    test: Sequence[Example]
    by_time: bool = True


def plain_examples(examples: Iterable[Example]) -> list[Example]:
    """Oldest first. A row with no date, among rows that have one, counts as the oldest."""
    plain = [replace(example, item=plain_item(example.item)) for example in examples]
    earliest = min((example.posted_at for example in plain if example.posted_at), default=None)
    if earliest is None:
        return plain
    dated = [example if example.posted_at else replace(example, posted_at=earliest) for example in plain]
    # A file may be sorted by outcome, and that order must not survive among rows of one date.
    random.Random(0).shuffle(dated)
    return sorted(dated, key=lambda example: example.posted_at or earliest)


def split_examples(examples: Iterable[Example], seed: int = 0) -> Split:
    rows = plain_examples(examples)
    positives = sum(row.label for row in rows)
    if min(positives, len(rows) - positives) < LEAST_OF_EACH:
        raise UserError(
            f"Training needs at least {LEAST_OF_EACH} stories of each kind, and there are {positives} positive and "
            f"{len(rows) - positives} negative. Add more of the rarer kind."
        )
    by_time = len({row.posted_at for row in rows}) > 2
    train, valid, test = _cut(_stories(rows)) if by_time else _cut_at_random(_stories(rows), seed)
    for name, part in ("earliest", train), ("next", valid), ("latest", test):
        if len({row.label for row in part}) < 2:
            raise UserError(
                f"The {name} {len(part)} rows all have one label, so nothing can be learned or measured on them. "
                "Add more rows, or remove the column of dates to split at random."
            )
    return Split(train, valid, test, by_time)


def _stories(rows: Sequence[Example]) -> list[list[Example]]:
    """Copies of a story, such as several members' votes, stay on one side of a cut. A later repost is another story."""
    stories: dict[object, list[Example]] = {}
    for row in rows:
        stories.setdefault((row.item.headline.casefold(), row.posted_at and row.posted_at.date()), []).append(row)
    return list(stories.values())


def _cut(stories: Sequence[list[Example]]) -> list[list[Example]]:
    held = min(MOST_HELD_OUT, max(1, round(len(stories) * HELD_OUT_SHARE)))
    parts = stories[: -2 * held], stories[-2 * held : -held], stories[-held:]
    return [[row for story in part for row in story] for part in parts]


def _cut_at_random(stories: Sequence[list[Example]], seed: int) -> list[list[Example]]:
    """Each part gets its share of each label."""
    generator = random.Random(seed)
    parts: list[list[Example]] = [[], [], []]
    for label in (False, True):
        alike = [story for story in stories if story[0].label == label]
        for part, rows in zip(parts, _cut(generator.sample(alike, len(alike))), strict=True):
            part += rows
    return [generator.sample(part, len(part)) for part in parts]
