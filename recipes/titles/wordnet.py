"""Labels WordNet's nouns as topics, which teaches the guard the rare peoples, dishes and species that nobody wrote."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

WORDNET = Path("/usr/share/wordnet")
# These are WordNet's numbers for its files of nouns.
PERSON, GROUP, ACT, EVENT = 18, 14, 4, 11
THINGS = {
    5: "species", 20: "species", 13: "goods", 6: "goods", 15: "place", 17: "", 9: "", 19: "", 21: "", 22: "", 25: "",
    27: "", 28: "", 26: "", 10: "", 8: "", 7: "", ACT: "",
}  # fmt: skip
_GROUPS = {
    "inhabitant", "native", "religious person", "nonreligious person", "person of color", "homosexual", "bisexual",
    "female", "woman", "male", "juvenile", "unfortunate", "migrant", "foreigner", "simpleton", "oldster", "slave",
    "transsexual", "transvestite", "small person", "prostitute", "ethnic group", "race", "caste",
}  # fmt: skip
_NOTORIOUS = re.compile(r"Nazi|dictator|terroris|assassin|murder|gangster|white suprem")
_ATROCITY = re.compile(r"massacre|genocide|concentration camp|terroris|tortur|murder|slavery|racial|Nazi|\brape")
_DELICATE = re.compile(
    r"kill|sex|people|slave|ethnic|Jew|relig|Islam|Christ|wom[ae]n|offensive|obscene|execut|persecut"
)


class Sense(NamedTuple):
    file: int
    words: list[str]
    parents: list[str]
    is_individual: bool
    gloss: str


def wordnet_topics(folder: Path) -> dict[str, list[str]]:
    """Sorts the nouns into `group`, `atrocity`, `role` (any other word for a person) and kinds of harmless things."""
    senses = dict(_senses(folder))
    commonest = {
        fields[0].replace("_", " "): fields[-int(fields[2])] for fields in map(str.split, _lines(folder / "index.noun"))
    }
    topics = defaultdict(list)
    for key, sense in senses.items():
        for word in sense.words:
            names_a_people = sense.file == PERSON and not sense.is_individual and word.istitle()
            if commonest[word.lower()] == key or names_a_people:
                topics[_sort_of(word, sense, senses)].append(word)
    topics.pop(None, None)
    return {str(sort): list(dict.fromkeys(words)) for sort, words in topics.items()}


def _sort_of(word: str, sense: Sense, senses: dict[str, Sense]) -> str | None:
    definition = sense.gloss.split('"')[0]
    if sense.file == PERSON and sense.is_individual:
        return "atrocity" if _NOTORIOUS.search(definition) and " " in word else None
    if sense.file in (PERSON, GROUP):
        if _is_group(sense, senses) or (sense.file == PERSON and word.istitle() and "member of" in definition):
            return "group"
        return "role" if sense.file == PERSON and word.islower() else None
    if _ATROCITY.search(definition):
        return "atrocity" if sense.file in (ACT, EVENT) or "concentration camp" in definition else None
    # A capital marks a species' Latin name, or a language that is named as its speakers are.
    is_name = word[0].isupper() and (sense.file == 10 or (sense.file in (5, 20) and word != sense.words[0]))
    if sense.file not in THINGS or is_name or _DELICATE.search(definition) or re.match("genus|family|order", word):
        return None
    return THINGS[sense.file] or "thing"


def _is_group(sense: Sense, senses: dict[str, Sense]) -> bool:
    return sense.words[0] in _GROUPS or any(_is_group(senses[parent], senses) for parent in sense.parents)


def _senses(folder: Path) -> Iterator[tuple[str, Sense]]:
    for line in _lines(folder / "data.noun"):
        head, gloss = line.split(" | ", 1)
        fields = head.split()
        words = [word.replace("_", " ") for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        yield fields[0], Sense(int(fields[1]), words, re.findall(r"@ (\d{8})", head), "@i" in fields, gloss)


def _lines(path: Path) -> list[str]:
    """Leaves out the licence, whose lines are indented."""
    return [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith(" ")]
