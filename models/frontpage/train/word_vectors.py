"""Provides word vectors to start from: the user's own, or gensim's phrases and word2vec."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.errors import UserError
from models.frontpage.outcomes import Floats
from models.nn.stemming import Stemmer, stem
from models.training.word2vec import import_gensim

MOST_VECTORS = 500_000  # Such files start with the commonest words.
WIDTH = 100
WORD2VEC_TERMS = 10_000_000  # A small archive is read more often, to come near this many.
# gensim counts these as stop words, but they carry meaning in a headline.
TELLING_WORDS = {"show", "computer", "system", "interest", "bill", "fire", "go", "why", "how", "i"}

WordVectors = Mapping[str, Floats]


@dataclass(frozen=True)
class StemVectors:
    stemmer: Stemmer
    terms: Sequence[str]
    vectors: Floats  # (terms, width)


def read_word_vectors(path: Path) -> WordVectors:
    """Reads word2vec's text or binary (.bin) format, fastText's .vec or GloVe's text, each also compressed."""
    gensim = import_gensim("--vectors")
    try:
        source = str(path.resolve(strict=True))
        with gensim.utils.open(source, "rb") as file:
            first = file.readline(100_000).split()
        has_header = len(first) == 2 and all(map(bytes.isdigit, first))
        found = gensim.models.KeyedVectors.load_word2vec_format(
            source, binary=".bin" in path.suffixes, no_header=not has_header, limit=MOST_VECTORS,
            unicode_errors="replace",
        )  # fmt: skip
    except OSError as error:
        raise UserError(f"{path} cannot be read ({error.strerror or error}).") from error
    except (ValueError, EOFError, TypeError, IndexError, MemoryError) as error:
        raise UserError(
            f"{path} holds no word vectors. Give word2vec's or GloVe's text format, or word2vec's binary one as .bin."
        ) from error
    if not found.vectors.size or not np.isfinite(found.vectors).all():
        raise UserError(f"{path} needs a word and its numbers on each line.")
    # Reversed, so that of two spellings the commoner wins.
    return {word.lower(): found[word] for word in reversed(found.index_to_key) if word}


def vectors_for(words: Sequence[str], given: WordVectors, key: Callable[[str], str] = str) -> dict[int, Floats]:
    """Returns, by position in `words`, the mean of the given vectors whose word has that key."""
    places = {word: place for place, word in enumerate(words)}
    found: dict[int, list[Floats]] = {}
    for word, vector in given.items():
        if (place := places.get(key(word))) is not None:
            found.setdefault(place, []).append(vector)
    if not found:
        raise UserError("None of the words in --vectors occurs in these headlines. Give vectors of their language.")
    return {place: np.mean(vectors, 0) for place, vectors in found.items()}


def width_of(vectors: WordVectors | None) -> int:
    return len(next(iter(vectors.values()))) if vectors else WIDTH


def learn_stem_vectors(headlines: Sequence[str], given: WordVectors | None = None) -> StemVectors:
    gensim = import_gensim("--arch average")
    stemmer = Stemmer(gensim.parsing.preprocessing.STOPWORDS - TELLING_WORDS)
    for _ in range(2):  # The second round finds phrases of three words.
        phrases = gensim.models.Phrases(
            [stemmer.terms(headline) for headline in headlines], min_count=5, threshold=10.0
        )
        stemmer = Stemmer(stemmer.stop_words, {*stemmer.phrases, *phrases.export_phrases()})
    texts = [stemmer.terms(headline) for headline in headlines]
    # With more than one worker, the result would depend on the threads' timing.
    model = gensim.models.Word2Vec(vector_size=width_of(given), sg=1, window=8, min_count=2, seed=0, workers=1)
    model.build_vocab(texts)
    if len(model.wv) < 2:
        raise UserError("Hardly a word occurs twice in these headlines. Give more rows, or use --arch encoder.")
    if given:
        for place, vector in vectors_for(model.wv.index_to_key, given, _stemmed_phrase).items():
            model.wv.vectors[place] = vector
    # Many passes would wear the given vectors away.
    epochs = 2 if given else int(np.clip(WORD2VEC_TERMS // model.corpus_total_words, 5, 30))
    model.train(texts, total_examples=len(texts), epochs=epochs)
    centred = model.wv.vectors - model.wv.vectors.mean(0)
    return StemVectors(stemmer, model.wv.index_to_key, centred / centred.std())


def _stemmed_phrase(phrase: str) -> str:
    return "_".join(map(stem, phrase.split("_")))
