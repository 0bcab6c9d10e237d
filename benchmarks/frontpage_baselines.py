"""Runs fastText and TF-IDF, each with its settings chosen on the validation rows."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from models.frontpage.items import Example
from models.frontpage.metrics import auc
from models.frontpage.outcomes import Floats, Outcomes
from models.frontpage.train.splits import Split

Predict = Callable[[Sequence[str]], Floats]


def baseline_scores(name: str, split: Split) -> dict[str, Floats]:
    """Returns (headline alone and whole, rows), for `valid` and `test`."""
    scores: dict[str, list[Floats]] = {"valid": [], "test": []}
    labels = Outcomes.of(split.valid).labels
    for whole in (False, True):
        train, valid, test = ([_text(row, whole) for row in rows] for rows in (split.train, split.valid, split.test))
        tried = [(predict(valid), predict(test)) for predict in BASELINES[name](train, split.train)]
        for part, best in zip(scores, max(tried, key=lambda pair: auc(labels, pair[0])), strict=True):
            scores[part].append(best)
    return {part: np.array(rows) for part, rows in scores.items()}


def _text(example: Example, whole: bool) -> str:
    item = example.item
    origin = [f"domain={item.domain}", *(f"sharer={name}" for name in item.sharers)] if whole else []
    return " ".join([*re.findall(r"\w+|[^\w\s]", item.headline.lower()), *origin])


def _fasttext(texts: Sequence[str], rows: Sequence[Example]) -> Iterator[Predict]:
    import fasttext

    def chances(model: "fasttext.FastText._FastText", lines: Sequence[str]) -> Floats:
        # Under NumPy 2 its Python wrapper repeats the first label's chance for the second.
        answers = (model.f.predict(f"{line}\n", 2, 0.0, "strict") for line in lines)
        return np.array([chance for answer in answers for chance, label in answer if label == "__label__1"])

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        lines = (f"__label__{row.label:d} {t}\n" for t, row in zip(texts, rows, strict=True))
        path.write_text("".join(lines), encoding="utf-8")
        for epochs in (1, 2, 5):
            model = fasttext.train_supervised(str(path), wordNgrams=2, dim=16, epoch=epochs, thread=1, verbose=0)
            yield lambda lines, model=model: chances(model, lines)


def _tf_idf(texts: Sequence[str], rows: Sequence[Example]) -> Iterator[Predict]:
    words = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    features = words.fit_transform(texts)
    for strength in (0.3, 1.0, 3.0):
        model = LogisticRegression(C=strength, solver="liblinear", dual=True).fit(features, [row.label for row in rows])
        yield lambda lines, model=model: model.decision_function(words.transform(lines))


BASELINES = {"fastText": _fasttext, "TF-IDF": _tf_idf}
