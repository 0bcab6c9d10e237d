"""Gives summaries whose sentences each have a worth: papers by ROUGE, and news by our model-made labels.

A label names its story and its sentence by hashes. The sentence is good, weak, a retelling that adds no fact of
substance to the headline, or faulty: it misleads, teases, is mere background or is garbled.
"""

import csv
import hashlib
import html
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from rouge_score.rouge_scorer import RougeScorer

from core.sources.syndication.summaries import summary_of
from models.summary.features import Described, describe
from models.summary.model import WORTHS
from models.summary.sentences import candidates, split_sentences
from recipes.corpus import corpus_rows
from recipes.reader.data import story_of

_ROUGE = RougeScorer(["rouge1"], use_stemmer=True)


class RatedSummary(NamedTuple):
    sentences: list[Described]
    worths: list[float]  # a paper's ROUGE-1, or the number of a grade of news


def as_stored(text: str) -> str:
    """Returns the summary that Newsdesk keeps when a feed gives this plain text."""
    return summary_of(html.escape(text))


def papers(split: str) -> list[dict[str, str]]:
    return [row for row in corpus_rows("summaries/scitldr") if row["split"] == split]


def rouge(paper: dict[str, str], sentence: str) -> float:
    """Returns ROUGE-1's F1 against the nearest of the paper's summaries."""
    references = [paper["summary"], *paper["other_summaries"].splitlines()]
    return _ROUGE.score_multi(references, sentence)["rouge1"].fmeasure


def rated_papers(split: str) -> list[RatedSummary]:
    rated = []
    for paper in papers(split):
        sentences = split_sentences(as_stored(paper["text"]))
        if wanted := candidates(paper["headline"], sentences, abstract=True):
            worths = [rouge(paper, sentence.text) for sentence in wanted]
            rated.append(RatedSummary(describe(paper["headline"], sentences, wanted), worths))
    return rated


def _news_labels() -> dict[str, dict[str, float]]:
    labels: dict[str, dict[str, float]] = defaultdict(dict)
    with Path(__file__).with_name("labels.csv").open() as file:
        for row in csv.DictReader(file):
            labels[row["story"]][row["sentence"]] = list(WORTHS).index(row["label"])
    return labels


def rated_news() -> list[RatedSummary]:
    labels, rated = _news_labels(), []
    for story in map(story_of, corpus_rows("days/stories")):
        if own := labels.pop(story.key, None):
            sentences = split_sentences(as_stored(story.summary))
            if wanted := [each for each in candidates(story.headline, sentences) if _key(each.text) in own]:
                worths = [own[_key(each.text)] for each in wanted]
                rated.append(RatedSummary(describe(story.headline, sentences, wanted), worths))
    return rated


def _key(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()[:8]
