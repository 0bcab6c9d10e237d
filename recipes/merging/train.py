"""Trains the shipped merging model: `python -m recipes.merging.train`, about a minute on one core."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from core.events.pairs import MIN_COSINE, WINDOW, PairComparer
from models.events.conflicts import Lexicon
from models.events.pairs import SHIPPED, EventModel
from models.events.wording import read_wording
from recipes.corpus import corpus_rows
from recipes.merging.data import (
    REPORTED_PERIOD,
    TUNING_PERIOD,
    Labels,
    Pair,
    digest,
    label_key,
    period_rows,
    read_labels,
    stories_from,
    tweet_rows,
)

_SUBJECT_SCALE = 1.75  # of the vectors against the standardised features, which sets how much each is regularised


def count_lexicon(headlines: Sequence[str]) -> Lexicon:
    seen: Counter[str] = Counter()
    by_case: Counter[tuple[str, bool]] = Counter()
    for wording in map(read_wording, headlines):
        words = [(stem, not word.islower()) for word, stem in zip(wording.words, wording.stems, strict=True) if stem]
        seen.update({stem for stem, _ in words})
        if sum(not capital for _, capital in words) >= max(2, len(words) / 2):  # Title Case tells nothing.
            by_case.update(words[1:])
    return {
        stem: (
            math.log(len(headlines) / count) / math.log(len(headlines) / 5),
            (by_case[stem, True] + 0.5) / (by_case[stem, True] + by_case[stem, False] + 1),
        )
        for stem, count in sorted(seen.items())
        if count >= 8
    }


def labelled_pairs(rows: Sequence[dict[str, str]], labels: Labels, judge: PairComparer) -> list[Pair]:
    """Those that the rules leave to the model. Of a headline's sightings, the nearest in time counts."""
    wanted = {key for pair in labels for key in pair}
    stories = stories_from([row for row in rows if digest(row["headline"]) in wanted])
    sightings = defaultdict(list)
    for story in stories:
        sightings[digest(story.headline)].append(story)
    pairs = []
    for one, other in labels:
        found = [(a, b) for a, b in product(sightings[one], sightings[other]) if not a.link_key == b.link_key != ""]
        pairs += sorted(found, key=lambda pair: abs(pair[0].dated_at - pair[1].dated_at))[:1]
    close = [(a, b) for a, b in pairs if abs(a.dated_at - b.dated_at) <= WINDOW and a.vector @ b.vector >= MIN_COSINE]
    return [(a, b) for a, b in close if 0 < judge.chance(a, b) < 1]


def fit_pairs(lexicon: Lexicon, sets: dict[str, list[dict[str, str]]]) -> EventModel:
    undecided = EventModel(lexicon, np.zeros(0, np.float32), (), 0.0)
    judge, labels = PairComparer(lambda: undecided), read_labels("merging-training")
    pairs = [(name, a, b) for name, rows in sets.items() for a, b in labelled_pairs(rows, labels, judge)]
    names = np.array([name for name, _, _ in pairs])
    same = np.array([labels[label_key(a, b)] for _, a, b in pairs])
    features = np.array([judge.features(a, b) for _, a, b in pairs])
    # Undated pairs may be years apart. They get the usual days apart, and offsets of their own that are not served.
    undated, newswire = names != "aggregators", names == "newswire"
    features[undated, 0] = features[~undated, 0].mean()
    scale, count = features.std(axis=0), features.shape[1]
    offsets = [column / column.std() for column in (undated, newswire)]
    subjects = np.array([a.vector + b.vector for _, a, b in pairs]) * _SUBJECT_SCALE
    inputs = np.column_stack([features / scale, *offsets, subjects])

    regression = LogisticRegression(C=0.1, max_iter=2000)
    months = [f"{name} {a.dated_at:%Y-%m}" for name, a, _ in pairs]  # One event's pairs stay in one fold.
    held_out = cross_val_predict(regression, inputs, same, groups=months, cv=GroupKFold(8), method="decision_function")
    cosines = np.array([a.vector @ b.vector for _, a, b in pairs])
    cosine_auc, auc = (roc_auc_score(same[~undated], scores[~undated]) for scores in (cosines, held_out))
    print(f"{len(pairs)} pairs. ROC AUC on held-out months: cosine alone {cosine_auc:.3f}, model {auc:.3f}")

    [weights] = regression.fit(inputs, same).coef_
    subject = (weights[count + len(offsets) :] * _SUBJECT_SCALE).astype(np.float32)
    return EventModel(lexicon, subject, tuple((weights[:count] / scale).tolist()), float(regression.intercept_[0]))


def main() -> None:
    sets = {
        "aggregators": period_rows(TUNING_PERIOD),
        "topics": tweet_rows("sentiment/finance-topics"),
        "tweets": tweet_rows("sentiment/finance-tweets/train"),
        "newswire": [{"headline": row["text"]} for row in corpus_rows("unlabelled/newswire")],
    }
    hacker_news = [
        row for row in period_rows(("2010", REPORTED_PERIOD[0])) + sets["aggregators"] if row["site"] == "hn"
    ]
    lexicon = count_lexicon([row["headline"] for row in sets["newswire"][::3] + hacker_news[::2]])
    fit_pairs(lexicon, sets).save(SHIPPED)


if __name__ == "__main__":
    main()
