"""Scores the card's sentence on SciTLDR: `python -m benchmarks.summaries [SPLIT]`."""

import sys
import time
from statistics import fmean, stdev

from models.summary.model import best_sentence
from recipes.summary.data import as_stored, papers, rouge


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
    main(*sys.argv[1:])
