"""Keeps a long list whole, though each platform cuts a long reply."""

from collections.abc import Sequence
from itertools import accumulate

from core.domain.chat import Attachment, Line, Message

MOST_CHARACTERS = 4000  # Escaping can double them, and Discord shows five messages of 2,000.
SHOWN_BESIDE_A_FILE = 1500


def listing(heading: Line, items: Sequence[str], file_name: str, footer: Sequence[Line] = ()) -> Message:
    """Shows one item a line. If they are too many, it shows the first few and attaches them all."""
    ends = list(accumulate(len(item) + 1 for item in items))
    if not ends or ends[-1] <= MOST_CHARACTERS:
        return Message([heading, *([item] for item in items), *footer])
    shown = [[item] for item, end in zip(items, ends, strict=True) if end <= SHOWN_BESIDE_A_FILE]
    file = Attachment(file_name, "".join(f"{item}\n" for item in items).encode())
    return Message([heading, *shown, [f"The file has all {len(items)}."], *footer], [file])
