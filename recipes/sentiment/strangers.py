"""Makes rows that ask about a company which the text has nothing to do with.

Nearly all labelled headlines name their company, and so teach that any news is that of whoever is asked about.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from models.sentiment.labels import OFF_TOPIC
from models.sentiment.model import load_sentiment_model
from models.sentiment.reading import BETWEEN_NAMES, mention_pattern
from recipes.sentiment.data import may_train_on, texts_of
from recipes.sentiment.mining import OFF, WeightedText, any_name, names_in, ordinary_words, some

SOURCES = {"frontpage/hn/train": 14_000, "unlabelled/newswire": 4000}  # with how many are tried
ACRONYMS = 3000
FEWEST_WORDS = 7  # A shorter text may have no subject, and is then rightly the company's.
EASY_SHARE = 0.08
COINED = 600

_ACRONYM = re.compile(r"(?<= )[A-Z]{3,4}\b")


def stranger_rows(random: Random, start: Path) -> Iterator[WeightedText]:
    """Yields the whole headlines that the model takes for a stranger's news, and a few of the others."""
    whole = {source: [text for text in texts_of(source) if len(text.split()) >= FEWEST_WORDS] for source in SOURCES}
    pairs = [(text, any_name(random)) for source in SOURCES for text in some(random, whole[source], SOURCES[source])]
    pairs = [(text, name) for text, name in pairs if not mention_pattern(name).search(text)]
    pairs += _with_acronyms(random, whole["frontpage/hn/train"])
    pairs = [pair for pair in pairs if may_train_on(pair[0])]
    for (text, name), judgement in zip(pairs, load_sentiment_model(start).judge(pairs), strict=True):
        if not judgement.leans(OFF_TOPIC) or random.random() < EASY_SHARE:
            yield WeightedText(text, name, OFF)


def coined_names(random: Random) -> Iterator[WeightedText]:
    """Two common words may be a brand or a label, and the model must leave room for their capitals to tell."""
    for _ in range(COINED):
        name = " ".join(random.sample(ordinary_words(), 2))
        yield WeightedText(name, name, (0, 0, 0.5, 0.5))


def _with_acronyms(random: Random, texts: list[str]) -> list[tuple[str, str]]:
    """Gives a stranger a ticker that the text uses as a common term, which is one that follows an article somewhere."""
    terms = set(re.findall(r"\b(?:an?|your) ([A-Z]{3,4})\b", " ".join(texts)))
    found = ((text, match[0]) for text in texts if not text.isupper() and (match := _ACRONYM.search(text)))
    common = [(text, term) for text, term in found if term in terms and not names_in(term)]
    return [(text, f"{any_name(random)}{BETWEEN_NAMES}{term}") for text, term in some(random, common, ACRONYMS)]
