"""Scores the card's sentence on SciTLDR: `python -m benchmarks.summaries [SPLIT]`.

With `cards` for a split, it prints a hundred cards from real front pages, to be read.
"""

import sys
import time
from statistics import fmean, stdev

from benchmarks.front_page import preview
from core.domain.links import link_key
from models.summary.model import best_sentence
from models.summary.sentences import words_of
from recipes.corpus import corpus_rows
from recipes.reader.data import story_of
from recipes.summary.data import as_stored, papers, rouge

CARD_DAYS = (9, 8, 7, 6, 29)  # of November 2023. No label comes from them.
TOP = 50


def print_cards() -> None:
    """Prints the first hundred sentences on those days' front pages, and then how many cards have one."""
    stories = [story_of(row) for row in corpus_rows("days/stories")]
    days = ([story for story in stories if story.posted_at.day == day] for day in CARD_DAYS)
    cards = [card for day in days for card in preview(day, "--top", str(TOP))]
    told = [card for card in cards if card["summary"]]
    for number, card in enumerate(told[:100], 1):
        print(f"{number} {card['headline']}\n    {card['summary']}")
    summarised = {
        link_key(story.url) for story in stories if words_of(story.summary) not in ([], words_of(story.headline))
    }
    could = sum(link_key(card["url"]) in summarised for card in cards)
    print(f"Of {len(cards)} cards, {could} have a summary other than their headline, and {len(told)} show a sentence.")


def main(split: str = "test") -> None:
    rows = papers(split)
    summaries = [as_stored(paper["text"]) for paper in rows]
    best_sentence("Loading", "This loads the model.")
    started = time.process_time()
    chosen = [best_sentence(paper["headline"], summary, True) for paper, summary in zip(rows, summaries, strict=True)]
    milliseconds = 1000 * (time.process_time() - started) / len(rows)
    first = [paper["text"].splitlines()[0] for paper in rows]
    for name, sentences in {"First sentence": first, "Newsdesk": chosen}.items():
        scores = [100 * rouge(paper, sentence) for paper, sentence in zip(rows, sentences, strict=True)]
        print(f"{name}: ROUGE-1 {fmean(scores):.1f} ± {stdev(scores) / len(scores) ** 0.5:.1f}")
    print(f"{chosen.count('')} of {len(rows)} got no sentence, and score 0. An abstract took {milliseconds:.1f} ms.")


if __name__ == "__main__":
    if sys.argv[1:] == ["cards"]:
        print_cards()
    else:
        main(*sys.argv[1:])
