"""Makes a generator from cleaned titles: its language model, its style, and its memory of the titles."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from models.errors import UserError
from models.nn.vocabulary import END, Vocabulary
from models.titles.cleaning import CleanedTitles
from models.titles.coherence import WordPairs, fingerprints
from models.titles.disguises import is_offensive
from models.titles.fitting import RatedTitle, TitleConfig, fit_language_model, tiers_by_votes
from models.titles.formatting import TitleStyle
from models.titles.generator import Generator
from models.titles.language_model import MODEST, TITLE_MARKS, TitleLstm
from models.titles.words import CONNECTORS, WORD, dictionary, jargon, title_words
from models.training.loop import History
from models.training.pretraining import Pretraining

FEWEST_TITLES = 20
MOST_TYPED = 10_000  # More titles than this teach nothing more about breaks.
LEAST_BREAKS = 20
_BREAK = re.compile(r"[:|(\[]|\s[-–—]|[-–—]\s")
_MARKS = {":": ": ", "|": " | ", "-": " - "}


def train_language_model(
    cleaned: CleanedTitles, config: TitleConfig, pretraining: Pretraining | None, words: Sequence[str] = ()
) -> tuple[TitleLstm, History]:
    """Trains the LSTM over the vocabulary `words`, or else over the titles' own."""
    if len(cleaned.words) < FEWEST_TITLES:
        raise UserError(f"Only {len(cleaned.words)} usable titles were found. Give at least {FEWEST_TITLES}.")
    tiers = tiers_by_votes([title.votes for title in cleaned.titles])
    titles = list(map(RatedTitle, cleaned.words, tiers))
    # A small corpus cannot spare its rare words.
    min_count = 1 + sum(len(titles) >= size for size in (5000, 30_000))
    vocabulary = Vocabulary([*(words or Vocabulary.count(cleaned.words, min_count=min_count).tokens), *TITLE_MARKS])
    return fit_language_model(vocabulary, titles, config, pretraining)


def build_generator(lstm: TitleLstm, cleaned: CleanedTitles, other_texts: Sequence[str]) -> Generator:
    vocabulary = lstm.vocabulary
    counts = Counter(chain.from_iterable(cleaned.words))
    style = learn_style(lstm, [title.text for title in cleaned.titles], other_texts)
    tiers = Counter(tier for tier in tiers_by_votes([title.votes for title in cleaned.titles]) if tier != MODEST)
    return Generator(
        lstm,
        style,
        counts=torch.tensor([counts[token] for token in vocabulary.tokens], dtype=torch.int32),
        banned=_banned(vocabulary, counts, style),
        known_titles=fingerprints([*cleaned.words, *cleaned.as_given]),
        pairs=WordPairs.count(vocabulary.number(words).tolist() for words in cleaned.words),
        tiers={tier: count / tiers.total() for tier, count in tiers.items()},
    )


def _banned(vocabulary: Vocabulary, counts: Counter[str], style: TitleStyle) -> Tensor:
    """Bans marks, offensive words, and in a large corpus the rare strings that are neither words nor known terms."""
    readable = {word for word in counts if word in dictionary() or word in style.spellings or word.isdigit()}
    least = max(1, counts.total() // 5000)

    def allowed(token: str) -> bool:
        forms = {token, token.rstrip("0123456789"), token.removesuffix("s")}  # resnet50, cnns
        known = counts[token] >= least or not readable.isdisjoint(forms)
        return counts[token] > 0 and known and not is_offensive(token)

    return torch.tensor([not allowed(token) and number != END for number, token in enumerate(vocabulary.tokens)])


def learn_style(lstm: TitleLstm, titles: Sequence[str], other_texts: Sequence[str] = ()) -> TitleStyle:
    """Learns how people type. `other_texts` teach only spellings, since their punctuation is another genre's."""
    typed = [title for title in titles if _is_cased(title)]
    spellings = _spellings(lstm, [*typed, *filter(_is_cased, other_texts)]) | jargon()
    with_emoji = sum(any(unicodedata.category(letter) == "So" for letter in title) for title in typed)
    marks, weights = _breaks(lstm, typed[:MOST_TYPED])
    return TitleStyle(spellings, marks, weights, with_emoji / max(1, len(typed)))


def _is_cased(text: str) -> bool:
    return not text.islower() and not text.isupper()


def _spellings(lstm: TitleLstm, texts: Sequence[str]) -> dict[str, str]:
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for typed in WORD.findall(text):
            forms[typed.lower()][typed.capitalize() if typed[1:] == typed[1:].lower() else typed] += 1
        for first, second in pairwise(WORD.finditer(text)):
            hyphened = text[first.end() : second.start()] == "-"
            forms[f"{first[0]} {second[0]}".lower()]["-" if hyphened else " "] += 1

    spellings = {}
    for word in filter(WORD.fullmatch, lstm.vocabulary.tokens):
        form, count = next(iter(forms[word].most_common(1)), ("", 0))
        # An ordinary word in capitals is one paper's acronym, unless many write it so.
        if form and (word not in dictionary() or count >= 10 or len(word) == 2):
            spellings[word] = form
        elif not form and word.isalpha() and word not in dictionary() and len(word) <= 4:
            spellings[word] = word.upper()
    for phrase, joins in forms.items():
        words = phrase.split()
        known = all(word in lstm.vocabulary.numbers and word not in CONNECTORS for word in words)
        if known and joins["-"] >= max(5, 3 * joins[" "]):
            spellings[phrase] = "-".join(jargon().get(w) or spellings.get(w) or w.capitalize() for w in words)
    return spellings


def _breaks(lstm: TitleLstm, titles: Sequence[str]) -> tuple[dict[str, float], list[float]]:
    """Learns where people put a colon, bar or dash, from what the language model expects at that point."""
    gaps = {title: WORD.split(title)[1:-1] for title in titles}
    usable = [title for title in titles if gaps[title] and len(gaps[title]) == len(title_words(title)) - 1]
    between = [gap for title in usable for gap in gaps[title]]
    broken = np.array([bool(_BREAK.search(gap)) for gap in between])
    marks = Counter(_MARKS[gap.strip()] for gap in between if gap.strip() in _MARKS and gap != "-")
    if min(marks.total(), len(broken) - broken.sum()) < LEAST_BREAKS:
        return {}, []
    signs = lstm.break_signs([title_words(title) for title in usable])
    fitted = LogisticRegression(max_iter=1000).fit(np.concatenate([each[1:] for each in signs]), broken)
    shares = {mark: count / marks.total() for mark, count in marks.items()}
    return shares, [*fitted.coef_[0].tolist(), fitted.intercept_.item()]
