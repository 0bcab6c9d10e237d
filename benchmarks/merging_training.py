"""Trains the shipped merging model: `python -m benchmarks.merging_training`, about three minutes on one core."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.corpus import corpus_rows
from benchmarks.merging_data import TUNING_PERIOD, business_headlines, digest, period_rows, read_labels, stories_from
from core.stories import Story
from models.conflicts import Lexicon, conflict
from models.events import SHIPPED, EventModel, pair_features
from models.wording import read_wording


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


def fit_eventfulness(stories: Sequence[Story]) -> NDArray[np.float32]:
    """Predicts how much more often a story's look-alikes come within three days of it than at other times."""
    vectors = np.stack([story.vector for story in stories])
    days = np.array([story.dated_at.timestamp() / 86_400 for story in stories])
    links = np.unique([story.link_key for story in stories], return_inverse=True)[1]
    near, far = np.zeros(len(stories)), np.zeros(len(stories))
    for start in range(0, len(stories), 500):
        cosines = vectors[start : start + 500] @ vectors.T
        rows, columns = np.nonzero((cosines > 0.68) & (cosines < 0.97))
        rows += start
        gaps, other_link = np.abs(days[rows] - days[columns]), links[rows] != links[columns]
        np.add.at(near, rows, other_link & (gaps < 3))
        np.add.at(far, rows, other_link & (gaps > 10))
    known = near + far > 0
    far *= 6 / (np.ptp(days) - 20)
    ridge = Ridge(alpha=3).fit(vectors[known], np.log((near + 0.1) / (far + 0.1))[known])
    return np.append(ridge.coef_, ridge.intercept_).astype(np.float32)


def fit_pairs(model: EventModel, headlines: Sequence[str], newswire: set[str]) -> EventModel:
    labels = read_labels("merging-training")
    wanted = {key for pair in labels for key in pair}
    stories = stories_from([{"headline": headline} for headline in set(headlines) if digest(headline) in wanted])
    tellings = {digest(story.headline): model.read(story.headline, story.vector) for story in stories}
    pairs = [(tellings[a], tellings[b], same) for (a, b), same in labels.items()]
    pairs = [(a, b, same) for a, b, same in pairs if not conflict(a.claims, b.claims)]
    # The newswire has no dates, so its pairs may be years apart. They get an offset of their own, which is not served.
    features = np.array([(*pair_features(a, b), a.headline in newswire) for a, b, _ in pairs])
    same = [pair[2] for pair in pairs]
    scale = features.std(axis=0)
    regression = LogisticRegression(C=0.3, max_iter=2000)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    held_out = cross_val_predict(regression, features / scale, same, cv=folds, method="decision_function")
    cosine_auc, auc = roc_auc_score(same, features[:, 0]), roc_auc_score(same, held_out)
    print(f"{len(pairs)} pairs. ROC AUC: cosine alone {cosine_auc:.3f}, model {auc:.3f} (10-fold)")
    regression.fit(features / scale, same)
    return replace(model, weights=(*(regression.coef_[0] / scale)[:-1].tolist(), float(regression.intercept_[0])))


def main() -> None:
    newswire = [row["text"] for row in corpus_rows("unlabelled/newswire")]
    hacker_news = [row["headline"] for row in period_rows(("2010", TUNING_PERIOD[1])) if row["site"] == "hn"]
    stories = stories_from(period_rows(TUNING_PERIOD))
    model = EventModel(count_lexicon(newswire[::3] + hacker_news[::2]), fit_eventfulness(stories), weights=())
    headlines = [story.headline for story in stories] + newswire + business_headlines("sentiment/finance-topics")
    fit_pairs(model, headlines, set(newswire)).save(SHIPPED)


if __name__ == "__main__":
    main()
