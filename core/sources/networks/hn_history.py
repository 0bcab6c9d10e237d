"""Recent Hacker News stories with their outcomes, through Algolia's search API."""

import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from core.domain.links import clean_link, domain_of
from core.sources.http.web import Web, unexpected_reply
from core.sources.text import plain_title

# Algolia's own front_page tag marks only the present one, so points stand in for it, as in the older training data.
FRONT_PAGE_POINTS = 30
SETTLED_AFTER = timedelta(days=2)

_HITS_PER_QUERY = 1000  # however it is paged
_DAY = 24 * 3600
_KEPT = ("created_at_i", "title", "url", "author", "points")


@dataclass(frozen=True, slots=True)
class HistoryRow:
    posted_at: datetime
    headline: str
    url: str
    sharer: str
    frontpage: bool


async def recent_history(web: Web, folder: Path, days: int, now: datetime) -> AsyncIterator[HistoryRow]:
    """The last `days` whole days whose points have settled, oldest first. A day kept in `folder` is not asked again."""
    end = int((now - SETTLED_AFTER).timestamp()) // _DAY * _DAY
    for start in range(end - days * _DAY, end, _DAY):
        path = folder / f"{datetime.fromtimestamp(start, UTC):%Y-%m-%d}.json"
        hits = _load(path)
        if hits is None:
            found = await _search(web, start, start + _DAY)
            hits = [{name: hit.get(name) for name in _KEPT} for hit in found]
            _save(path, hits)
        for hit in sorted(hits, key=lambda hit: hit["created_at_i"]):
            if headline := plain_title(hit["title"] or ""):
                yield HistoryRow(
                    datetime.fromtimestamp(hit["created_at_i"], UTC),
                    headline,
                    clean_link(hit["url"] or "") or "",
                    hit["author"] or "",
                    (hit["points"] or 0) >= FRONT_PAGE_POINTS,
                )


async def _search(web: Web, start: int, end: int) -> list[dict[str, Any]]:
    reply = await web.get_json(
        f"{web.services.algolia}/search_by_date",
        tags="story",
        hitsPerPage=_HITS_PER_QUERY,
        numericFilters=f"created_at_i>={start},created_at_i<{end}",
    )
    try:
        hits = [hit for hit in reply["hits"] if start <= hit["created_at_i"] < end]
    except (KeyError, TypeError):
        raise unexpected_reply(domain_of(web.services.algolia)) from None
    if len(hits) < _HITS_PER_QUERY or end - start == 1:
        return hits
    middle = (start + end) // 2
    return await _search(web, start, middle) + await _search(web, middle, end)


def _load(path: Path) -> list[dict[str, Any]] | None:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # a run that was killed may have left half a file
        return None


def _save(path: Path, hits: list[dict[str, Any]]) -> None:
    if hits:  # no real day is empty: the index is behind, so ask again next time
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(hits), encoding="ascii")
