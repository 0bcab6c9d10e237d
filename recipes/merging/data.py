"""The stories and the labelled pairs behind the merging model and its figures."""

import csv
import hashlib
import html
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from core.domain.links import domain_of, link_key
from core.domain.story import Share, Story
from models.events.wording import wording_key
from models.language import is_english
from models.nn.encoder import base_encoder
from recipes.corpus import corpus_rows

LABELS = Path(__file__).parent / "labels"
TUNING_PERIOD = ("2020-06", "2022")
REPORTED_PERIOD = ("2020-01", "2020-06")

_TICKERS_AROUND = re.compile(r"^(?:\$[A-Z.]+[\s:,-]*)+|(?:\s+[$#][A-Za-z.]+,?)+$")
_NO_HEADLINE = re.compile(r"\$[A-Za-z]|@|\.\.\.|…")

Pair = tuple[Story, Story]
Labels = dict[tuple[str, ...], bool]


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


def tweet_rows(name: str) -> list[dict[str, str]]:
    """Undated tweets, where what is left without links is as short as a headline."""
    texts = dict.fromkeys(_without_links(row["text"]) for row in corpus_rows(name))
    return [{"headline": text} for text in texts if 20 < len(text) <= 130]


def business_rows() -> list[dict[str, str]]:
    """The whole headlines that were shared about stocks from 2014 to 2016, each wording once."""
    rows: dict[str, dict[str, str]] = {}
    for row in corpus_rows("frontpage/stock-shares"):
        text = _TICKERS_AROUND.sub("", html.unescape(_without_links(row["text"])))
        if 20 < len(text) <= 130 and not _NO_HEADLINE.search(text):
            rows.setdefault(wording_key(text), row | {"headline": text})
    return list(rows.values())


def _without_links(text: str) -> str:
    return " ".join(re.sub(r"https?://\S+", "", text).split())


def stories_from(rows: Sequence[dict[str, str]]) -> list[Story]:
    """Rows without a date all count as of one moment."""
    vectors = base_encoder().embed([row["headline"] for row in rows]).numpy()
    return [
        Story(
            id=number,
            headline=row["headline"],
            url=row.get("url", ""),
            link_key=link_key(row["url"]) if row.get("url") else "",
            domain=domain_of(row.get("url", "")),
            dated_at=datetime.fromisoformat(row["posted_at"]) if "posted_at" in row else datetime.fromtimestamp(0, UTC),
            vector=vector,
            chance=0.0,
            english=is_english(row["headline"]),
            shares=(Share(row.get("site", ""), account=row.get("sharer", "")),),
        )
        for number, (row, vector) in enumerate(zip(rows, vectors, strict=True))
    ]


def digest(headline: str) -> str:
    return hashlib.sha256(headline.encode()).hexdigest()[:12]


def label_key(a: Story, b: Story) -> tuple[str, ...]:
    return tuple(sorted((digest(a.headline), digest(b.headline))))


def read_labels(name: str) -> Labels:
    """Whether two headlines report one event, by their sorted digests."""
    with (LABELS / f"{name}.csv").open(encoding="ascii") as file:
        return {tuple(sorted((row["one"], row["other"]))): row["same"] == "1" for row in csv.DictReader(file)}
