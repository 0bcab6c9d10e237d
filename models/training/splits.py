"""Holds rows out of training, to validate or to test on."""

import math
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

T = TypeVar("T")


def hold_out(
    rows: Sequence[T],
    share: float,
    text: Callable[[T], str],
    label: Callable[[T], Hashable] = lambda row: None,
    most: float = math.inf,
    seed: int = 0,
) -> tuple[list[T], list[T]]:
    """Returns the rows to train on, and those of `share` of each label's texts, which are about `most` at most.

    Rows of one text stay on one side, and every label keeps a row to train on. A text's hash picks its side, so it
    mostly stays there as a file grows: two versions of a model can then be compared on rows that neither has learned.
    """
    labels = {text(row): label(row) for row in rows}
    share = min(share, most / max(1, len(labels)))
    by_label = defaultdict(list)
    for key in sorted(labels, key=lambda key: zlib.crc32(key.encode(errors="replace"), seed)):
        by_label[labels[key]].append(key)
    held: set[str] = set()
    for keys in by_label.values():
        wanted = max(1, round(share * len(keys)))
        held.update(keys[: min(wanted, len(keys) - 1)])
    # A text with two labels may have taken a rare label's only row along.
    trained = {label(row) for row in rows if text(row) not in held}
    held -= {text(row) for row in rows if label(row) not in trained}
    return [row for row in rows if text(row) not in held], [row for row in rows if text(row) in held]
