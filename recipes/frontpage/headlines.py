"""Makes the shipped headline model: python -m recipes.frontpage.headlines FILE"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import torch
import typer
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from torch import Tensor
from torch.nn import functional

from models.frontpage.headlines import HeadlineModel, close_reading
from models.frontpage.items import Example, Item, plain_item
from models.frontpage.networks.base import Inputs
from models.frontpage.networks.encoder import MAX_TOKENS
from models.frontpage.networks.features import WORD_BUCKETS, word_buckets
from models.frontpage.outcomes import Floats, Outcomes
from models.nn.batching import similar_length_rows
from models.nn.encoder import base_encoder
from models.nn.task_encoder import TaskEncoder
from models.reader.reader import load_reader
from models.training.loop import Plan, fit, shuffled_batches
from models.versions import SHIPPED_FOLDER
from recipes.corpus import corpus_rows
from recipes.frontpage.data import examples, link_of, posted, resubmissions, year_of
from recipes.frontpage.duds import OF_ONESELF, training_duds
from recipes.frontpage.train import HELD_OUT_FROM

HELD_OUT_YEAR = 2016  # It is left out with everything after 2021, and with the unfiltered rows that calibrate.
TUNING_YEAR = 2018  # The layers leave it out too, so that the corrections can be chosen on its hits.
HELD_OUT_DAYS = ("2023-11-06", "2023-11-07", "2023-11-08", "2023-11-09")
# These subjects are kept for tests.
RESERVED = re.compile(r"hawking|altman|sandwich|potato|viagra|prescription|asdf|^has died|(the ){3}|sqlite is", re.I)
STORIES = 120_000
OTHER_HEADLINES = {
    "unlabelled/newswire": 25_000,
    "events/nyt-print": 25_000,
    "events/uci": 12_000,
    "frontpage/lobsters/train": 15_000,
    "readers/citeulike-stories": 4_000,
}
TERSE, TERSE_WORDS = 30_000, 6
GRADED, GRADE_WEIGHT = 50_000, 4.0
PLAN = Plan(epochs=1, learning_rate=7e-4, bfloat16_on_cpu=True)
SECOND_ROWS, SECOND_PLAN = 130_000, Plan(epochs=5, learning_rate=2e-3, weight_decay=0.05, bfloat16_on_cpu=True)

POPULAR, HIT = 100, 1000  # points
SAME_STORY, COPY_DAYS = 0.5, 2  # the cosine of two headlines' TF-IDF, and the days between them
PER_FRONT_PAGE, PER_HIT = 0.75, 0.75  # These were chosen with the corrections.
HALF_LIFE = 4  # years
_WIRE_MARK = re.compile(r"^[A-Z][A-Z \d]{3,}-")
_AFTERTHOUGHT = re.compile(r" (?:as|after|amid|despite|following|ahead of) ", re.I)


def main(path: Path) -> None:
    rows = submissions()
    torch.manual_seed(0)
    model = HeadlineModel(TaskEncoder.from_encoder(base_encoder(), 1, MAX_TOKENS, slim=True))
    fit_layers(model, [row.item.headline for row in rows if year_of(row) != TUNING_YEAR], Random(0))
    fit_appeal(model, linked_stories(rows))
    model.save(path)


def submissions() -> list[Example]:
    commented = [replace(row, sample="2-comments") for row in examples("hn", "train", commented=True)]
    unfiltered = [row for row in examples("hn", "unfiltered") if year_of(row) < HELD_OUT_FROM]
    rows = sorted(examples("hn", "train") + commented + unfiltered, key=posted)
    return [row for row in rows if year_of(row) != HELD_OUT_YEAR and not RESERVED.search(row.item.headline)]


def linked_stories(rows: Sequence[Example]) -> list[Example]:
    """The scorer already holds "Ask HN" against a text post, which must not count twice. Resubmissions are a test."""
    held_out = {link_of(copies[0]) for copies in resubmissions()}
    return [row for row in rows if row.item.domain and link_of(row) not in held_out]


def fit_layers(model: HeadlineModel, stories: Sequence[str], random: Random) -> None:
    """Teaches headlines against duds, and the significance of the reader, which is too slow to ask for a whole file."""
    headlines = [row["headline"] for row in corpus_rows("days/stories") if _is_training_news(row)]
    for name, count in OTHER_HEADLINES.items():
        headlines += [row.get("headline") or row["text"] for row in random.sample(corpus_rows(name), count)]
    headlines += random.sample(stories, STORIES) + random.sample(_terse_news(), TERSE)
    headlines = [text for text in random.sample(headlines, len(headlines)) if not RESERVED.search(text)]
    duds = [_retyped(text, random, 0.7) for text in training_duds(headlines, random) if not RESERVED.search(text)]
    # Very short and personal titles are the nearest to duds, so the model gets all that there are.
    headlines += [text for text in stories if len(text.split()) <= 3 or OF_ONESELF.search(text)]
    inputs = model.read([_retyped(text, random, 0.35) for text in headlines] + duds)

    wanted, weights = torch.zeros(2, len(inputs), 2)
    wanted[: len(headlines), 0], weights[:, 0] = 1, 1
    readings = load_reader(SHIPPED_FOLDER / "significance.safetensors").read([(h, "") for h in headlines[:GRADED]])
    wanted[:GRADED, 1], weights[:GRADED, 1] = readings.significance, GRADE_WEIGHT

    def loss(rows: list[int]) -> Tensor:
        logits = model(inputs.take(np.array(rows)))[:, :2]
        return 2 * functional.binary_cross_entropy_with_logits(logits, wanted[rows], weights[rows])

    dense = [weight for weight in model.parameters() if weight is not model.headline_words]
    # The epsilon keeps a word that was seen once from moving as far as a common one.
    groups = [{"params": dense}, {"params": [model.headline_words], "lr": 0.015, "eps": 1e-3}]
    fit(model, lambda _: similar_length_rows(inputs.lengths, 128, shuffle=True), loss, None, PLAN, groups=groups)
    some = np.array(random.sample(range(len(inputs)), SECOND_ROWS))
    fit_second_opinion(model, inputs.take(some), wanted[some, 0])


def fit_second_opinion(model: HeadlineModel, inputs: Inputs, wanted: Tensor) -> None:
    features = close_reading(inputs)

    def loss(rows: Tensor) -> Tensor:
        logits = model.second_opinion(features[rows])[:, 0].float()
        return functional.binary_cross_entropy_with_logits(logits, wanted[rows])

    fit(model.second_opinion, lambda _: shuffled_batches(len(wanted), 256), loss, None, SECOND_PLAN)


def fit_appeal(model: HeadlineModel, rows: Sequence[Example]) -> None:
    """Fits the layer's mean state, and then each word, by ridge regression. The label is too noisy to train layers."""
    outcomes = Outcomes.of(rows)
    reach = np.log(best_copies(rows).clip(POPULAR, HIT))
    appeal = PER_FRONT_PAGE * outcomes.standardized(outcomes.labels) + PER_HIT * outcomes.standardized(reach)
    weights = 0.5 ** (outcomes.ages / HALF_LIFE)
    headlines = [row.item.headline for row in rows]
    inputs = model.read(headlines)
    gists = np.column_stack([model.encoder.embed(headlines), inputs["shapes"]])
    dense = Ridge(3000).fit(gists, appeal, weights)
    buckets, present = word_buckets(inputs["tokens"])
    places = present.nonzero()[:, 0].numpy(), buckets[present].numpy()
    counts = csr_matrix((np.ones(len(places[0])), places), (len(rows), WORD_BUCKETS))
    sparse = Ridge(100, solver="lsqr").fit(counts, appeal - dense.predict(gists), weights)
    model.appeal.weight.data[0] = torch.from_numpy(dense.coef_)
    model.appeal.bias.data.fill_(dense.intercept_ + sparse.intercept_)
    model.story_words.copy_(torch.from_numpy(sparse.coef_))


def best_copies(rows: Sequence[Example]) -> Floats:
    """Returns for each submission the points of its story's best copy. The rows are in order of time."""
    words = TfidfVectorizer(stop_words="english").fit_transform([row.item.headline for row in rows])
    days = np.array([posted(row).timestamp() / 86_400 for row in rows])
    points = Outcomes.of(rows).points
    best = points.copy()
    winners = np.flatnonzero(points >= POPULAR)
    for some in np.array_split(winners, len(winners) // 200 + 1):
        start, end = days.searchsorted([days[some[0]] - COPY_DAYS, days[some[-1]] + COPY_DAYS])
        cosines = (words[some] @ words[start:end].T).tocoo()
        winner, copy = some[cosines.row], start + cosines.col
        same = (cosines.data >= SAME_STORY) & (abs(days[winner] - days[copy]) <= COPY_DAYS)
        np.maximum.at(best, copy[same], points[winner[same]])
    return best


def _terse_news() -> list[str]:
    """Cuts news down to its main clause, which is how people type it."""
    headlines = [row["text"] for row in corpus_rows("unlabelled/newswire")]
    headlines += [row["headline"] for row in corpus_rows("events/uci")]
    clauses = {_AFTERTHOUGHT.split(_WIRE_MARK.sub("", text))[0] for text in headlines}
    return sorted(text for text in clauses if 3 <= len(text.split()) <= TERSE_WORDS)


def _is_training_news(row: dict[str, str]) -> bool:
    return not row["posted_at"].startswith(HELD_OUT_DAYS) and "hacker" not in row["source"].lower()


def _retyped(text: str, random: Random, share: float) -> str:
    """Changes the case and the last stop of some texts, so that neither gives a dud away."""
    if random.random() < share:
        bare = text.rstrip(".!")
        first_capital = bare[:1].upper() + bare[1:]
        forms = bare.lower(), bare.title(), bare.upper(), first_capital, bare + random.choice(".?!")
        text = random.choices(forms, (8, 2, 1, 7, 2))[0]
    return plain_item(Item(text)).headline


if __name__ == "__main__":
    typer.run(main)
