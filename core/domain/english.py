"""Small pieces of English that replies and digests have in common."""

from collections.abc import Sequence


def counted(count: int, one: str, many: str = "") -> str:
    """Writes a number and its noun, as in "2 stories"."""
    noun = one if count == 1 else many or f"{one}s"
    return f"{count:,} {noun}"


def listed(names: Sequence[str], most: int = 5, conjunction: str = "and") -> str:
    """Writes "a, b and c". Past `most`, the last item counts the rest."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def quoted(text: str, most: int = 300) -> str:
    """Puts the text in quotation marks, cut to `most` characters."""
    if len(text) > most:
        text = f"{text[: most - 1]}…"
    return f"“{text}”"
