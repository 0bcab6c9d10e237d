"""Measures what 30 corrections on one confusable name do to the errors on its other texts, and on everything else."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import typer

from benchmarks.sentiment import model_scores
from models.sentiment.corrections import fit_corrections
from models.sentiment.head import Head
from models.sentiment.labels import OFF_TOPIC, POLARITIES, LabelledText
from models.sentiment.model import SHIPPED, SentimentModel, load_sentiment_model
from models.sentiment.reading import mention_pattern
from recipes.sentiment.data import TEST_COMPANIES, companies, rows_of, validation_sets

CORRECTIONS = 30
# A title's community tells the game engine's maker from Ubuntu's desktop. No training row asks about this name.
ENGINE = ("Unity3D", "gamedev", "gameDevClassifieds", "oculus")
DESKTOP = ("Ubuntu", "LinuxActionShow", "linuxquestions", "linux4noobs", "linuxmint")


def titles_naming(
    judge: SentimentModel, name: str, on_topic: Sequence[str], off_topic: Sequence[str]
) -> list[LabelledText]:
    """A community says nothing of polarity, so an on-topic title takes the model's own."""
    rows = [row for row in rows_of("unlabelled/community-titles") if row["community"] in (*on_topic, *off_topic)]
    communities = {row["text"]: row["community"] for row in rows if mention_pattern(name).search(row["text"])}
    examples = [LabelledText(text, name, OFF_TOPIC) for text in communities]
    polarities = model_scores(judge, examples)[:, :3].argmax(1)
    return [
        example._replace(label=POLARITIES[polarity]) if communities[example.text] in on_topic else example
        for example, polarity in zip(examples, polarities, strict=True)
    ]


def mistakes(judge: SentimentModel, examples: Sequence[LabelledText], head: Head | None = None) -> np.ndarray:
    """The best score's label counts, so that "unsure" hides nothing."""
    judgements = judge.judge([(text, entity) for text, entity, _ in examples], head)
    best = [max(judgement.scores, key=judgement.scores.__getitem__) for judgement in judgements]
    return np.array(best) != np.array([example.label for example in examples])


def trial(
    judge: SentimentModel, examples: Sequence[LabelledText], wrong: np.ndarray, seed: int
) -> tuple[Head | None, float, float]:
    """A desk reads stories in a random order and corrects each mistake. The error rates are on those never shown."""
    order = np.array(Random(seed).sample(range(len(examples)), len(examples)))
    shown, rest = np.split(order, [np.flatnonzero(wrong[order])[CORRECTIONS - 1] + 1])
    corrected = [examples[row] for row in shown if wrong[row]]
    head = fit_corrections(judge, corrected, None, [examples[row] for row in shown if not wrong[row]])
    return head, wrong[rest].mean(), mistakes(judge, [examples[row] for row in rest], head).mean()


def main(model: Path = SHIPPED, desks: int = 10) -> None:
    judge = load_sentiment_model(model)
    examples = titles_naming(judge, "Unity", ENGINE, DESKTOP)
    wrong = mistakes(judge, examples)
    heads, before, after = zip(*(trial(judge, examples, wrong, seed) for seed in range(desks)), strict=True)
    print(f"Unity, {len(examples)} titles: error {np.mean(before):.1%} before, {np.mean(after):.1%} after")
    print(f"{sum(map(bool, heads))} of {desks} heads passed the gate; {np.greater(after, before).sum()} did harm")
    others = [e for e in companies(TEST_COMPANIES) + validation_sets()["finance-tweets"] if e.entity != "Unity"]
    changed = mistakes(judge, others) != mistakes(judge, others, next(filter(None, heads), None))
    print(f"Elsewhere, {changed.sum()} of {len(others)} answers changed")


if __name__ == "__main__":
    typer.run(main)
