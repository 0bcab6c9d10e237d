"""Splits a byline into its authors' names."""

import re

_BETWEEN_NAMES = re.compile(r"[|;\n]\s*(?:and |& )?")
_AND = re.compile(r",? (?:and|&) ")
# A comma before "Jr." or before initials alone, as in "Lee, A., Chan, B.", is inside a name.
_COMMA = re.compile(r",(?! ?(?:[JS]r\b|(?:[A-Z]\.[ -]?)+(?:,|$)))")


def split_byline(byline: str) -> list[str]:
    """Keeps each name as it was written, whether "Ann Lee" or "Lee, Ann"."""
    pieces = [piece for each in _BETWEEN_NAMES.split(byline) if (piece := each.strip())]
    joined = [name.strip() for piece in pieces for name in _AND.split(piece)]
    if len(joined) > 1 and all("," in name and len(_COMMA.split(name)) <= 2 for name in joined):
        return joined  # Every name has its surname first.
    return [name for piece in pieces for name in _listed(piece)]


def _listed(text: str) -> list[str]:
    parts = [part for name in _AND.split(text) for each in _COMMA.split(name) if (part := each.strip())]
    # "Lee, Ann" and "Marks and Spencer" are each one name.
    return parts if len(parts) != 2 or all(" " in part for part in parts) else [text]
