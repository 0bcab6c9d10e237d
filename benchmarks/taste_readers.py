"""Measures `newsdesk rank` on real people's likes, beside three baselines: `python -m benchmarks.taste_readers`."""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.taste_rankers import svm_scores
from benchmarks.taste_readings import CachedModels, kept
from benchmarks.taste_teams import DIGEST, mean_with_interval
from core.domain.links import domain_of
from core.inference.drafts import rank_file
from core.inference.serving import scorer_item
from core.tables.table import write_table
from models.nn.encoder import base_encoder
from recipes.corpus import corpus_rows

RANKERS = ("Newsdesk", "arxiv-sanity-lite", "Nearest like", "Linear SVM")
COLUMNS = ("headline", "url", "summary")
PEOPLE, PAPERS, TOP_SHARE = 60, 2000, 0.04
LAST_TUNING_MONTH = "2023-06"
NOW = datetime(2024, 1, 1, tzinfo=UTC)

Rows = Sequence[dict[str, str]]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Recall:
    """Asks for one ranking: some likes teach, and others hide among the candidates."""

    likes: Indices
    candidates: Indices
    hidden: NDArray[np.bool_]  # for each candidate, as is the next
    days: NDArray[np.str_]  # A candidate competes with those of its own day.
    top: int

    def found(self, scores: NDArray[np.floating]) -> list[bool]:
        """Says, for each hidden like, whether it is in its day's top. A tie counts against it."""
        rivals = (scores[self.days == self.days[row]] >= scores[row] for row in np.flatnonzero(self.hidden))
        return [bool(each.sum() <= self.top) for each in rivals]


def months(rows: Rows) -> dict[str, Recall]:
    """Ranks each month but the first from the bookmarks before it."""
    saved = np.isin([row["id"] for row in rows], [vote["story"] for vote in corpus_rows("readers/bookmarks-votes")])
    days = np.array([row["posted_at"][:10] for row in rows])
    recalls = {}
    for month in sorted({day[:7] for day in days})[1:]:
        within = np.flatnonzero(np.char.startswith(days, month))
        recalls[month] = Recall(np.flatnonzero(saved & (days < month)), within, saved[within], days[within], DIGEST)
    return recalls


def people(rows: Rows, saves: int, remainder: int) -> Iterator[Recall]:
    """Draws people whose id leaves that remainder by five. So many of their saves teach, and as many hide."""
    row_of = {row["id"]: number for number, row in enumerate(rows)}
    libraries = defaultdict(list)
    for vote in corpus_rows("readers/citeulike-votes"):
        if int(vote["person"]) % 5 == remainder and vote["story"] in row_of:
            libraries[vote["person"]].append(row_of[vote["story"]])
    eligible = [library for library in libraries.values() if len(library) >= 2 * saves]
    random = np.random.default_rng(0)
    for person in random.permutation(len(eligible))[:PEOPLE]:
        library = random.permutation(eligible[person])
        others = random.permutation(np.setdiff1d(np.arange(len(rows)), library))[: PAPERS - saves]
        candidates = random.permutation(np.concatenate([library[saves : 2 * saves], others]))
        top = round(TOP_SHARE * len(candidates))
        yield Recall(library[:saves], candidates, np.isin(candidates, library), np.full(len(candidates), ""), top)


class Contest:
    """Runs each of `RANKERS` over one set of stories. The baselines use the base encoder's vectors."""

    def __init__(self, rows: Rows, cache: Path | None) -> None:
        self._cells = [[row[column] for column in COLUMNS] for row in rows]
        self._texts = [f"{row['headline']} {row['summary']}".strip() for row in rows]
        [self._vectors] = kept(cache, self._texts, lambda: [base_encoder().embed(self._texts).numpy()])
        self._models = CachedModels(cache)
        items = [scorer_item(row["headline"], row["url"], domain_of(row["url"])) for row in rows]
        self._models.read(items, [row["summary"] for row in rows])

    def run(self, recall: Recall) -> NDArray[np.bool_]:  # (hidden likes, rankers)
        rows = np.concatenate([recall.likes, recall.candidates])
        liked = np.arange(len(rows)) < len(recall.likes)
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform([self._texts[row] for row in rows])
        vectors = self._vectors[rows]
        baselines = svm_scores(words, liked), (vectors @ vectors[liked].T).max(1), svm_scores(vectors, liked)
        scores = [self._newsdesk(recall), *(each[~liked] for each in baselines)]
        return np.array([recall.found(each) for each in scores], bool).T

    def _newsdesk(self, recall: Recall) -> NDArray[np.floating]:
        with tempfile.TemporaryDirectory() as folder:
            votes, file = Path(folder, "votes.csv"), Path(folder, "stories.csv")
            votes.write_bytes(write_table([*COLUMNS, "vote"], ([*self._cells[row], 1] for row in recall.likes)))
            file.write_bytes(write_table(COLUMNS, (self._cells[row] for row in recall.candidates)))
            return np.array([each.score for each in rank_file(self._models, votes, file, NOW)])


def report(name: str, recalls: NDArray[np.generic]) -> None:
    print(f"| {name} | {len(recalls)} | {' | '.join(map(mean_with_interval, recalls.T))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use only the months and people that may be tuned on")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the stories' readings between runs")
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(f"| Set | Bookmarks or people | {' | '.join(RANKERS)} |\n{'|---' * (len(RANKERS) + 2)}|")

    links = [row for row in corpus_rows("readers/bookmarks-stories") if row["source"] == "Hacker News"]
    links = [row for row in links if not options.tuning or row["posted_at"][:7] <= LAST_TUNING_MONTH]
    contest = Contest(links, options.cache)
    found = {month: contest.run(recall) for month, recall in months(links).items()}
    report("bookmarks", np.concatenate(list(found.values())))
    if later := [each for month, each in found.items() if month > LAST_TUNING_MONTH]:
        report("bookmarks, months not tuned on", np.concatenate(later))

    papers = corpus_rows("readers/citeulike-stories")
    abstracts = {row["id"]: row["summary"] for row in corpus_rows("readers/citeulike-abstracts")}
    with_abstracts = [row | {"summary": abstracts[row["id"]]} for row in papers if row["id"] in abstracts]
    for name, rows, saves in (("citeulike", papers, 20), ("citeulike with abstracts", with_abstracts, 6)):
        contest = Contest(rows, options.cache)
        report(name, np.array([contest.run(recall).mean(0) for recall in people(rows, saves, int(options.tuning))]))


if __name__ == "__main__":
    main()
