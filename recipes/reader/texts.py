"""Gathers the texts that the teachers read for the reader, and the circles in which real people put them."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from recipes.corpus import corpus_rows
from recipes.reader.data import LabelledStory, Text, graded_stories

FRAGMENTS = 6000  # Members type interests and searches of a few words.
TEACHING_PEOPLE = (2, 3, 4)  # A researcher's id leaves these when divided by 5. The taste benchmark has the others.
SMALLEST_CIRCLE = 8
# Each family gives these of its circles, counted from the smallest, and so many headlines of each.
# The very busiest sharers post anything, so they say little about a subject.
DRAWN = {
    "communities": (slice(None), 20),
    "researchers": (slice(None), 300),
    "sharers": (slice(-1800, -1100), 16),
    "sites": (slice(-1000, None), 14),
}

Member = tuple[str, str]  # a circle's name, and a headline in it


class Texts(NamedTuple):
    graded: list[LabelledStory]
    texts: list[Text]  # The graded stories come first.
    circles: dict[str, list[list[int]]]  # for each family, the rows of each circle


def training_texts() -> Texts:
    generator = random.Random(0)
    graded = graded_stories()
    circles = {family: _circles(members, *DRAWN[family], generator) for family, members in _families().items()}
    texts = [story.text for story in graded]
    found = [(headline, "") for own in circles.values() for circle in own for headline in circle]
    found += [(_fragment(headline, generator), "") for headline, _ in generator.sample(texts + found, FRAGMENTS)]
    known = set(texts)
    texts += [text for text in dict.fromkeys(found) if text not in known]
    row_of = {text: row for row, text in enumerate(texts)}
    rows = {family: [[row_of[each, ""] for each in circle] for circle in own] for family, own in circles.items()}
    return Texts(graded, texts, rows)


def _families() -> dict[str, list[Member]]:
    """Leaves out the communities of the simulated desks, and the papers that the benchmark ranks with abstracts."""
    simulated = corpus_rows("taste/communities")
    reserved = {row[column] for row in simulated for column in ("community", "headline")}
    posts = [row for row in corpus_rows("unlabelled/community-titles") if not reserved & {*row.values()}]
    with_abstracts = {row["id"] for row in corpus_rows("readers/citeulike-abstracts")}
    papers = {row["id"]: row["headline"] for row in corpus_rows("readers/citeulike-stories")}
    saves = [row for row in corpus_rows("readers/citeulike-votes") if int(row["person"]) % 5 in TEACHING_PEOPLE]
    links = [(site, row) for site in ("hn", "proggit") for row in corpus_rows(f"frontpage/{site}/train")]
    links = [(site, row) for site, row in links if row["headline"] not in reserved]
    return {
        "communities": [(row["community"], row["text"]) for row in posts],
        "researchers": [(row["person"], papers[row["story"]]) for row in saves if row["story"] not in with_abstracts],
        "sharers": [(f"{site} {row['sharer']}", row["headline"]) for site, row in links],
        "sites": [(_host(row["url"]), row["headline"]) for _, row in links],
    }


def _host(url: str) -> str:
    return (urlsplit(url.replace("[", "").replace("]", "")).hostname or "").removeprefix("www.")


def _circles(members: Sequence[Member], drawn: slice, each: int, generator: random.Random) -> list[list[str]]:
    sizes = Counter(name for name, _ in members)
    by_name = defaultdict(list)
    for name, headline in members:
        if name and sizes[name] >= SMALLEST_CIRCLE and headline.strip():
            by_name[name].append(headline)
    return [generator.sample(own, min(len(own), each)) for own in sorted(by_name.values(), key=len)[drawn]]


def _fragment(headline: str, generator: random.Random) -> str:
    words = headline.split()
    length = generator.choice((1, 1, 2, 2, 3, 4))
    start = generator.randrange(max(1, len(words) - length + 1))
    return " ".join(words[start : start + length])
