"""Makes texts that are no headlines: chat, spam, fragments, word salad and keyboard mash."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

from recipes.corpus import corpus_rows

KEY_ROWS = ("1234567890", "qwertyuiop", "asdfghjkl;", "zxcvbnm,./")
# No whole headline ends with one of these.
JOINING_WORDS = {"the", "a", "an", "of", "to", "and", "with", "for", "in", "that", "its", "by", "from", "or", "as"}
AUXILIARIES = {"is", "are", "was", "were", "has", "have", "had", "will", "and", "of", "but", "been", "that", "which"}
EVERYDAY_COMMUNITIES = (
    "firstworldproblems britishproblems mildlyinfuriating DoesAnybodyElse self happy confessions drunk food Breadit "
    "tonightsdinner slowcooking lookatmydog dogpictures catpictures puppies Rabbits pug daddit Mommit BabyBumps "
    "gardening knitting running ThriftStoreHauls beards Coffee tea camping Needafriend RandomKindness"
)
_PERSONAL = re.compile(r"\b(i|i'm|im|my|me|you|u|your|lol|we)\b", re.I)
OF_ONESELF = re.compile(r"\b(i|i'm|my|me|anyone|guys)\b", re.I)
_TWEET_MARKS = re.compile(r"https?://\S+|[@#]\w+|&\w+;|\\n| @ .*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|<br />")


def training_duds(headlines: Sequence[str], random: Random) -> list[str]:
    """Fragments, salad and the subjects of chat are cut from `headlines`, so that no subject marks a dud."""
    idle = _idle_posts() + random.sample(_review_sentences(), 20_000) + random.sample(_forum_remarks(), 10_000)
    split = [words for words in map(str.split, headlines) if len(words) >= 6]
    words = [word for headline in split for word in headline if word.isalpha()]
    rules = _grammar() | {"topic": [word for word in random.sample(words, 20_000) if len(word) > 3]}
    counts = Counter(word for text in idle for word in text.split() if word.isalpha() and word.islower())
    plain_words = [word for word, count in counts.items() if count >= 3]
    written = _lines("written_duds.txt")
    makers = (
        (46_000, lambda: _varied(random.choice(written), rules, random)),
        (16_000, lambda: _expanded("{chat}", rules, random)),
        (10_000, lambda: _expanded("{spam}", rules, random)),
        (16_000, lambda: _expanded("{salad}", rules, random)),
        (6_000, lambda: _expanded("{remark}", rules, random)),
        (13_000, lambda: _fragment(random.choice(split), random)),
        (2_000, lambda: " ".join(random.sample(headline := random.choice(split), len(headline)))),
        (4_000, lambda: " ".join(random.choices(words, k=random.randint(4, 10)))),
        (8_000, lambda: " ".join(random.choices(plain_words, k=random.randint(3, 8))).lower()),
        (3_000, lambda: " ".join(random.choices(words, k=random.randint(1, 2)) * random.randint(3, 6))),
        (7_000, lambda: " ".join(_mash(random) for _ in range(random.choice((1, 1, 1, 2, 3, 4))))),
    )
    return idle + [text for count, make in makers for _ in range(count) if (text := make())]


def _idle_posts() -> list[str]:
    """Takes the personal sentences of tweets and everyday forums, since the others are often headlines."""
    posts = corpus_rows("unlabelled/general-posts") + corpus_rows("sentiment/entity-tweets/train")
    everyday = set(EVERYDAY_COMMUNITIES.split())
    posts += [row for row in corpus_rows("unlabelled/community-titles") if row["community"] in everyday]
    return [text for row in posts for text in _sentences(_TWEET_MARKS.sub(" ", row["text"])) if _PERSONAL.search(text)]


def _forum_remarks() -> list[str]:
    """Takes the short titles in which people speak of themselves, whatever the forum's subject."""
    titles = (row["text"] for row in corpus_rows("unlabelled/community-titles"))
    return [text for text in titles if len(text) <= 60 and OF_ONESELF.search(text)]


def _review_sentences() -> list[str]:
    """Takes the short sentences of film reviews, which are everyday prose."""
    reviews = corpus_rows("paper/imdb/train")[::2]
    return [text for row in reviews for text in _sentences(row["text"]) if len(text) <= 50]


def _sentences(text: str) -> list[str]:
    return [" ".join(part.split()) for part in _SENTENCE_END.split(text) if len(part.split()) >= 2]


def _grammar() -> dict[str, list[str]]:
    rules = (line.split(": ", 1) for line in _lines("duds.txt"))
    return {name: choices.split(" | ") for name, choices in rules}


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def _varied(text: str, rules: dict[str, list[str]], random: Random) -> str:
    """Often swaps or drops a word, or the apostrophes, so that the kind of text is learnt and not the text."""
    words = text.split()
    if len(words) >= 4 and random.random() < 0.6:
        words[random.randrange(len(words))] = _expanded(random.choice(("", "{noun}", "{topic}")), rules, random)
    text = " ".join(words)
    return text.replace("'", "") if random.random() < 0.3 else text


def _expanded(text: str, rules: dict[str, list[str]], random: Random) -> str:
    return re.sub(r"\{(\w+)\}", lambda name: _expanded(random.choice(rules[name[1]]), rules, random), text)


def _fragment(words: list[str], random: Random) -> str:
    """Cuts a headline so that it lacks its subject or breaks off. Any other piece could be a terse headline."""
    starts = [at for at, word in enumerate(words) if at and word.lower() in AUXILIARIES]
    ends = [at + 1 for at, word in enumerate(words[:-1]) if word.lower() in JOINING_WORDS]
    if starts and random.random() < 0.6:
        start = random.choice(starts)
        return " ".join(words[start : start + random.randint(1, 4)]).lower()
    if not ends:
        return ""
    end = random.choice(ends)
    return " ".join(words[max(0, end - random.randint(1, 6)) : end])


def _mash(random: Random) -> str:
    length, row = random.randint(3, 12), random.choice(KEY_ROWS)
    start = random.randrange(len(row) - 3)
    keys = random.choice((row, KEY_ROWS[2], string.ascii_lowercase, string.ascii_lowercase, string.punctuation))
    scattered = "".join(random.choices(keys, k=length + 1))
    held_down = "".join(random.choices(keys, k=random.randint(1, 3))) * random.randint(3, 6)
    return random.choice((scattered, scattered, scattered, held_down, row[start : start + length]))
