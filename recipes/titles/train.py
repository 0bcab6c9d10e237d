"""Trains the shipped title model as `newsdesk train titles` would, but over the benchmark's vocabulary."""

from dataclasses import replace
from pathlib import Path

import typer

from models.nn.vocabulary import Vocabulary
from models.titles.cleaning import clean_titles
from models.titles.fitting import sized_config
from models.titles.generator import load_generator
from models.titles.train import build_generator, train_language_model
from models.titles.words import Title, title_words
from models.versions import SHIPPED_FOLDER
from recipes.corpus import corpus_rows

SHIPPED = SHIPPED_FOLDER / "titles.safetensors"
SHIPPED_TITLES = ("notebooks/train", "notebooks-as-typed")


def main(path: Path = SHIPPED, epochs: int = 9, keep_lstm: bool = False) -> None:
    """With --keep-lstm, only the style and the tables around the shipped LSTM are made again."""
    test = {title.text for title in corpus_titles("notebooks/test")}
    titles = (title for name in SHIPPED_TITLES for title in corpus_titles(name))
    cleaned = clean_titles(title for title in titles if " ".join(title_words(title.text)) not in test)
    if keep_lstm:
        lstm = load_generator(SHIPPED).lstm
    else:
        config = sized_config(embedding=192, hidden=384)
        config = replace(config, plan=replace(config.plan, epochs=epochs))
        lstm, _ = train_language_model(cleaned, config, None, shipped_vocabulary().tokens)
    cased = [title.text for name in ("arxiv", "datasets") for title in corpus_titles(name)]
    build_generator(lstm, cleaned, cased).save(path)


def shipped_vocabulary() -> Vocabulary:
    return Vocabulary.count((title.text.split() for title in corpus_titles("notebooks/train")), min_count=3)


def corpus_titles(name: str) -> list[Title]:
    rows = corpus_rows(f"titles/{name}")
    return [Title(row["title"], float(row["votes"]) if row.get("votes") else None) for row in rows]


if __name__ == "__main__":
    typer.run(main)
