"""Scores the card's sentence on SciTLDR: `python -m benchmarks.summaries [SPLIT]`.

With `cards` for a split, it prints a hundred cards from real front pages, to be read.
"""

import sys
import time
from collections.abc import Iterator
from itertools import islice
from statistics import fmean, stdev

from benchmarks.front_page import preview
from models.summary.model import best_sentence
from recipes.corpus import corpus_rows
from recipes.reader.data import story_of
from recipes.summary.data import as_stored, news_labels, papers, rouge


def cards() -> Iterator[str]:
    """Yields each day's top 60 that have a sentence, from the month's end back, unless the model learnt from them."""
    stories, labels = [story_of(row) for row in corpus_rows("days/stories")], news_labels()
    learnt = {story.headline for story in stories if story.key in labels}
    for day in range(29, 1, -1):
        for card in preview([story for story in stories if story.posted_at.day == day], "--top", "60"):
            if card["summary"] and card["headline"] not in learnt:
                yield f"{card['headline']}\n    {card['summary']}"


def main(split: str = "test") -> None:
    rows = papers(split)
    summaries = [as_stored(paper["text"]) for paper in rows]
    best_sentence("Loading", "This loads the model.")
    started = time.process_time()
    chosen = [best_sentence(paper["headline"], summary) for paper, summary in zip(rows, summaries, strict=True)]
    milliseconds = 1000 * (time.process_time() - started) / len(rows)
    first = [paper["text"].splitlines()[0] for paper in rows]
    for name, sentences in {"First sentence": first, "Newsdesk": chosen}.items():
        scores = [100 * rouge(paper, sentence) for paper, sentence in zip(rows, sentences, strict=True)]
        print(f"{name}: ROUGE-1 {fmean(scores):.1f} ± {stdev(scores) / len(scores) ** 0.5:.1f}")
    print(f"{chosen.count('')} of {len(rows)} got no sentence, and score 0. An abstract took {milliseconds:.1f} ms.")


if __name__ == "__main__":
    if sys.argv[1:] == ["cards"]:
        for number, card in enumerate(islice(cards(), 100), 1):
            print(number, card, flush=True)
    else:
        main(*sys.argv[1:])
