"""The stories and the labelled pairs behind the merging model and its figures."""

import csv
import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from benchmarks.corpus import corpus_rows
from core.links import link_key
from core.stories import Share, Story
from models.encoder import base_encoder
from models.language import is_english

LABELS = Path(__file__).parent / "labels"
TUNING_PERIOD = ("2020-06", "2021")
REPORTED_PERIOD = ("2021", "2022")


@cache
def aggregator_rows() -> list[dict[str, str]]:
    rows = [
        row | {"site": site}
        for site in ("hn", "lobsters", "proggit")
        for split in ("train", "valid", "test")
        for row in corpus_rows(f"frontpage/{site}/{split}")
    ]
    return sorted(rows, key=lambda row: row["posted_at"])


def period_rows(period: tuple[str, str]) -> list[dict[str, str]]:
    return [row for row in aggregator_rows() if period[0] <= row["posted_at"] < period[1]]


def business_headlines(name: str) -> list[str]:
    """A set of tweets without their links, where what is left is as short as a headline."""
    texts = (" ".join(re.sub(r"https?://\S+", "", row["text"]).split()) for row in corpus_rows(name))
    return [text for text in dict.fromkeys(texts) if 20 < len(text) <= 130]


def stories_from(rows: Sequence[dict[str, str]]) -> list[Story]:
    """Rows without a date all count as of one moment."""
    vectors = base_encoder().embed([row["headline"] for row in rows]).numpy()
    return [
        Story(
            id=number,
            headline=row["headline"],
            url=row.get("url", ""),
            link_key=link_key(row["url"]) if row.get("url") else "",
            domain="",
            dated_at=datetime.fromisoformat(row["posted_at"]) if "posted_at" in row else datetime.fromtimestamp(0, UTC),
            vector=vector,
            chance=0.0,
            english=is_english(row["headline"]),
            shares=(Share(row.get("site", "")),),
        )
        for number, (row, vector) in enumerate(zip(rows, vectors, strict=True))
    ]


def digest(headline: str) -> str:
    return hashlib.sha256(headline.encode()).hexdigest()[:12]


def read_labels(name: str) -> dict[tuple[str, ...], bool]:
    """Whether two headlines report one event, by their sorted digests."""
    with (LABELS / f"{name}.csv").open(encoding="ascii") as file:
        return {tuple(sorted((row["one"], row["other"]))): row["same"] == "1" for row in csv.DictReader(file)}
