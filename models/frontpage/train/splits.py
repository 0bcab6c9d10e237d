"""Splits an archive: earlier rows train, later ones validate, and the latest are kept for the report."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from models.errors import UserError
from models.frontpage.items import Example, plain_item
from models.training.splits import hold_out

HELD_OUT_SHARE = 0.15  # for validation, and as much again for the test
MOST_HELD_OUT = 12_000
LEAST_OF_EACH = 10


@dataclass(frozen=True)
class Split:
    train: Sequence[Example]
    valid: Sequence[Example]
    test: Sequence[Example]
    by_time: bool = True

    def __len__(self) -> int:
        return len(self.train) + len(self.valid) + len(self.test)


def plain_examples(examples: Iterable[Example]) -> list[Example]:
    """Returns plain rows, oldest first. A row with no date, among rows that have one, counts as the oldest."""
    plain = [replace(example, item=plain_item(example.item)) for example in examples]
    # A file may be sorted by outcome, and that order must not survive among rows of one date or of none.
    random.Random(0).shuffle(plain)
    earliest = min((example.posted_at for example in plain if example.posted_at), default=None)
    if earliest is None:
        return plain
    dated = [example if example.posted_at else replace(example, posted_at=earliest) for example in plain]
    return sorted(dated, key=lambda example: example.posted_at or earliest)


def has_each_label(rows: Sequence[Example], least: int = 1) -> bool:
    return least <= sum(row.label for row in rows) <= len(rows) - least


def split_examples(examples: Iterable[Example], seed: int = 0) -> Split:
    rows = plain_examples(examples)
    if not has_each_label(rows, LEAST_OF_EACH):
        positives = sum(row.label for row in rows)
        raise UserError(
            f"Training needs at least {LEAST_OF_EACH} stories of each kind, and there are {positives} positive and "
            f"{len(rows) - positives} negative. Add more of the rarer kind."
        )
    by_time = len({row.posted_at for row in rows}) > 2
    train, valid, test = _cut_by_time(rows) if by_time else _cut_at_random(rows, seed)
    for name, part in ("earliest", train), ("next", valid), ("latest", test):
        if not has_each_label(part):
            raise UserError(
                f"The {name} {len(part)} rows all have one label, so nothing can be learned or measured on them. "
                "Add more rows, or remove the column of dates to split at random."
            )
    return Split(train, valid, test, by_time)


def _cut_by_time(rows: Sequence[Example]) -> list[list[Example]]:
    """Copies of a story, such as several members' votes, stay on one side of a cut. A later repost is another story."""
    copies: dict[object, list[Example]] = {}
    for row in rows:
        copies.setdefault((_headline(row), row.posted_at and row.posted_at.date()), []).append(row)
    stories = list(copies.values())
    held = min(MOST_HELD_OUT, max(1, round(len(stories) * HELD_OUT_SHARE)))
    parts = stories[: -2 * held], stories[-2 * held : -held], stories[-held:]
    return [[row for story in part for row in story] for part in parts]


def _cut_at_random(rows: Sequence[Example], seed: int) -> list[list[Example]]:
    rest, test = hold_out(rows, HELD_OUT_SHARE, _headline, lambda row: row.label, MOST_HELD_OUT, seed)
    share_of_rest = HELD_OUT_SHARE / (1 - HELD_OUT_SHARE)
    train, valid = hold_out(rest, share_of_rest, _headline, lambda row: row.label, MOST_HELD_OUT, seed)
    return [train, valid, test]


def _headline(row: Example) -> str:
    return row.item.headline.casefold()
