"""Measures a sentiment model on the test sets, through the serving code, beside VADER and TF-IDF."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import numpy as np
import torch
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from models.nn.encoder import base_encoder
from models.sentiment.labels import LABELS, LabelledText
from models.sentiment.metrics import best_labels, figures_of
from models.sentiment.model import SHIPPED, SentimentModel, load_sentiment_model
from models.sentiment.reading import reading
from recipes.sentiment.data import HEADLINE_FIGURES, SPLIT_SETS, test_sets, training_examples, validation_sets

DISGUISES: dict[str, Callable[[str], str]] = {
    "upper case": str.upper,
    "a link": lambda text: f"{text} https://t.co/a1B2c3",
    "a cashtag": lambda text: f"{text} $SPY",
    "decorative emoji": lambda text: f"📰 {text} 👇",
    "a face": lambda text: f"{text} 🤔",
}

app = typer.Typer()


def model_scores(judge: SentimentModel, examples: Sequence[LabelledText]) -> np.ndarray:
    judgements = judge.judge([(text, entity) for text, entity, _ in examples])
    return np.array([[judgement.scores[label] for label in LABELS] for judgement in judgements])


def vader_scores(examples: Sequence[LabelledText]) -> np.ndarray:
    analyzer = SentimentIntensityAnalyzer()
    compound = np.array([analyzer.polarity_scores(example.text)["compound"] for example in examples])
    return np.stack([compound >= 0.05, compound <= -0.05, abs(compound) < 0.05, 0 * compound], 1)


def tfidf_scores(name: str, examples: Sequence[LabelledText]) -> np.ndarray:
    """Trains on each set's own rows, and reads the same marked text as the model."""
    training = training_examples(name if name in SPLIT_SETS else "company-mentions")
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[«»$]", sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    model = make_pipeline(make_union(words, characters), LogisticRegression(C=10, max_iter=300))
    model.fit([reading(text, entity) for text, entity, _ in training], [LABELS.index(e.label) for e in training])
    scores = np.zeros((len(examples), len(LABELS)))
    scores[:, model.classes_] = model.predict_proba([reading(text, entity) for text, entity, _ in examples])
    return scores


@app.command()
def quality(model: Path = SHIPPED, validation: bool = False, baselines: bool = True) -> None:
    judge, sets = load_sentiment_model(model), validation_sets() if validation else test_sets()
    if validation:
        sets["ambiguous-names"] = sets.pop("company-mentions")  # Its stand-in: that set is for testing only.
    truth = {name: [example.label for example in examples] for name, examples in sets.items()}
    scores = {"Newsdesk": {name: model_scores(judge, examples) for name, examples in sets.items()}}
    if baselines:
        scores["TF-IDF"] = {name: tfidf_scores(name, examples) for name, examples in sets.items()}
        scores["VADER"] = {name: vader_scores(examples) for name, examples in sets.items()}
    print("set, figure", *scores, sep=" | ")
    for name, figure in HEADLINE_FIGURES:
        values = (f"{figures_of(by_set[name], truth[name])[figure]:.3f}" for by_set in scores.values())
        print(f"{name}, {figure}", *values, sep=" | ")

    thresholds = sorted({0.0, judge.network.threshold, 0.75, 0.9})
    print("\naccuracy at coverage, by threshold", *(f"{threshold:.2f}" for threshold in thresholds), sep=" | ")
    for name, own in scores["Newsdesk"].items():
        right = best_labels(own, truth[name]) == np.array(truth[name])
        answered = [own.max(1) >= threshold for threshold in thresholds]
        print(name, *(f"{right[rows].mean():.3f} at {rows.mean():.0%}" for rows in answered), sep=" | ")

    print("\nanswers changed by")
    examples, usual = sets["ambiguous-names"], scores["Newsdesk"]["ambiguous-names"].argmax(1)
    for name, disguise in DISGUISES.items():
        disguised = model_scores(judge, [example._replace(text=disguise(example.text)) for example in examples])
        print(f"{name} | {np.mean(disguised.argmax(1) != usual):.1%}")


@app.command()
def speed(model: Path = SHIPPED) -> None:
    judge, encoder = load_sentiment_model(model), base_encoder()
    pairs = [(text, entity) for text, entity, _ in validation_sets()["company-mentions"]]
    ours, base = [], []
    for pair in pairs:  # In turns, so that a busy machine slows both alike.
        ours.append(_seconds(judge.judge, [pair]))
        base.append(_seconds(encoder.embed, [pair[0]]))
    print(f"One text, {torch.get_num_threads()} threads: {1000 * median(ours):.1f} ms", end="; ")
    print(f"all-MiniLM-L6-v2 {1000 * median(base):.1f} ms; ratio {median(ours) / median(base):.2f}")
    print(f"In bulk: {len(pairs) / _seconds(judge.judge, pairs):.0f} texts a second")


def _seconds(work: Callable[[list], object], batch: list) -> float:
    started = time.perf_counter()
    work(batch)
    return time.perf_counter() - started


if __name__ == "__main__":
    app()
