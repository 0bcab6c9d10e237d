"""A headline's words and figures, freed of what differs between outlets that report the same thing."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

_LONGEST = 300  # characters

_PREFIX = re.compile(
    r"^(?:(?:(?:Show|Ask|Tell|Launch) HN|(?i:breaking|exclusive|just in|report|update|watch)) ?: "
    r"|(?:UPDATE \d+|WRAPUP \d+|BRIEF|CORRECTED|REFILE|RPT|EXCLUSIVE) ?- ?|\([-+][\d.]+% pre\)|[* ])+"
)
_SUFFIX = re.compile(
    r"(?: *(?:\[(?i:pdf|video|audio|slides)\]|\(?via @\w+\)?|(?<= )#[A-Za-z]+"
    r"|[-–—|:] ?(?i:sources?|reports?|reuters|bloomberg|wsj|ft|cnbc|bbc(?: news)?|youtube|the verge|techcrunch)))+$"
)
_YEAR_TAG = re.compile(r"[(\[](?:19|20)\d\d[)\]]$")
_SPELLINGS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (r"\b(?:[A-Z]\.){2,}|\bU\.[SKN]\b", lambda found: found[0].replace(".", "")),
    (r"(?i)\b(?:wo|ca)n['’]t\b|n['’]t\b|\b(?:cannot|dont|doesnt|isnt|wont|cant)\b", " not"),
    (r"(?<= )[-−+](?=[\d.]+%)", lambda sign: "up " if sign[0] == "+" else "down "),
    (r"(?i)\bchief (executive|financial|operating|technology)(?: officer)?", lambda job: f"C{job[1][0].upper()}O"),
    (r"(?i)\b(?:US )?federal reserve\b", "Fed"),
    (r"(?i)\beuropean (?:union|commission)\b|\bbrussels\b", "EU"),
    (r"(?i)\bunited states\b", "US"),
    (r"(?i)\bunited kingdom\b|\bbrit(?:ain|ish)\b", "UK"),
    (r"(?i)\b(?:a )?quarter(?: of a)?(?: percentage)?[- ]point\b", "0.25%"),
    (r"(?i)\bhalf(?: a)?(?: percentage)?[- ]point\b", "0.5%"),
    (r"(?i)\b(\d{1,3})[- ]?(?:basis[- ]points?|bps?)\b", lambda points: f"{int(points[1]) / 100}%"),
    (r"(?:['‘][\w ]+['’]|\b[A-Z]\w+)[- ](?:parent|owner|maker) (?=[A-Z])", ""),  # "Facebook parent Meta"
    (r"(?i)\b(one|two|three|four|five|six|seven|eight|nine|ten)(?= (?:m|b|tr)illion)", lambda word: _count(word[0])),
    (r"&\w+;", " "),
    (r"['’](?:s|re|ve|ll|m|d)\b", ""),
    (r"(?i)\b(first|second|third|fourth|[1-4](?:st|nd|rd|th))[- ](?:quarter|qtr)\b", lambda q: f"q{_count(q[1])}"),
    (r"(?i)\b(lay|laid|lays|laying) off\b|\blayoffs?\b|\bjob cuts\b", "cut jobs"),
    (r"(?i)\b(?:steps?|stepping|stepped) down\b", "resigns"),
    (r"(?i)\b(?:shuts?|shutting) down\b", "shuts"),
]
_RESPELLINGS = [(re.compile(pattern), plain) for pattern, plain in _SPELLINGS]
_TOKEN = re.compile(
    r"(?:\b[vV])?(?P<digits>\d+(?:,\d{3}(?!\d))*(?:\.\d+)*)"
    r"(?: ?(?P<unit>%|(?i:percent|per cent|pct|thousand|million|billion|trillion|mln|bln|trln|bn|mn|tn)\b)"
    r"|(?P<suffix>[^\W\d_]+))?|(?P<word>[^\W\d_]+(?:\+\+?|#)?)"
)
_SCALES = {"k": 1e3, "thousand": 1e3}
_SCALES |= dict.fromkeys(["m", "mn", "mln", "million"], 1e6) | dict.fromkeys(["b", "bn", "bln", "billion"], 1e9)
_SCALES |= dict.fromkeys(["t", "tn", "trln", "trillion"], 1e12)
_COUNTS = {
    word: str(count)
    for words in (
        "one two three four five six seven eight nine ten eleven twelve",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "- ii iii iv - vi vii viii",
    )
    for count, word in enumerate(words.split(), 1)
}
_FILLER = frozenset(
    "a an the of to in on at for from by with and or as is are was were be been being has have had will would it its "  # noqa: SIM905
    "this that these those i we you my our your their his her s do does did says say said into about after amid over "
    "now just again than inc corp co ltd plc llc".split()
)
_ENDING = re.compile(r"(?<=...)(?:ie[sd]|y|ings?|ed|es|e|(?<!s)s)$")


@dataclass(frozen=True, slots=True)
class Figure:
    text: str  # equal for 1.20 and v1.20.0, and for $5bn and 5 billion
    kind: str = "number"  # or "share", or "year": 11,000 jobs may well be 13% of the staff
    amount: float = 0.0  # of something that outlets round: a sum, a share or a large count
    step: float = 0.0  # the worth of its last digit that is not a zero

    def agrees_with(self, other: "Figure") -> bool:
        if self.text == other.text:
            return True
        if not (self.amount and other.amount) or self.step == other.step:
            return False
        gap = abs(self.amount - other.amount)
        return gap <= max(self.step, other.step) / 2 and gap <= 0.025 * max(self.amount, other.amount)


@dataclass(frozen=True, slots=True)
class Wording:
    words: tuple[str, ...]  # as written
    stems: tuple[str, ...]  # of each word; empty for filler such as "the"
    figures: tuple[Figure, ...]


def _bare(headline: str) -> str:
    """Without the labels that wires and aggregators add."""
    return _SUFFIX.sub("", _PREFIX.sub("", headline[:_LONGEST].strip()))


@lru_cache(maxsize=20_000)
def wording_key(headline: str) -> str:
    """Equal for headlines that differ only in case, punctuation and labels."""
    text = _YEAR_TAG.sub("", _bare(headline)) + headline[_LONGEST:]
    return " ".join(re.findall(r"(?:(?<!\S)[-−+](?=\d))?\d+(?:\.\d+)*|[^\W\d_]+[+#]*", text.casefold()))


def read_wording(headline: str) -> Wording:
    text = _bare(headline)
    if not text.isascii():
        text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    for pattern, plain in _RESPELLINGS:
        text = pattern.sub(plain, text)
    words, figures = [], []
    for digits, unit, suffix, word in _TOKEN.findall(text):
        if digits:
            figures.append(_figure(digits, (unit or suffix).lower()))
        elif word.lower() in _COUNTS:
            figures.append(Figure(_count(word)))
        else:
            words.append(word)
    return Wording(tuple(words), tuple(map(stem, words)), tuple(figures))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    word = word.lower()
    if word in _FILLER:
        return ""
    return re.sub(r"(?<=..)([^aeiou])\1$", r"\1", _ENDING.sub("", word))


def stems_of(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split())) - {""}


def _count(word: str) -> str:
    return _COUNTS.get(word.lower(), word[0])


def _figure(digits: str, unit: str) -> Figure:
    number = digits.replace(",", "")
    share = unit in ("%", "percent", "per cent", "pct")
    if number.count(".") < 2 and (share or unit in _SCALES or "," in digits):
        whole, _, decimals = number.partition(".")
        scale = _SCALES.get(unit, 1.0)
        step = 10.0 ** (-len(decimals) or len(whole) - len(whole.rstrip("0")))
        amount = float(number) * scale
        return Figure(f"{amount:.12g}", "share" if share else "number", amount, step * scale)
    if re.fullmatch(r"(?:19|20)\d\d", number + unit):
        return Figure(number, "year")
    model = unit if len(unit) == 1 and unit not in "xs" else ""  # GPT-4o is not GPT-4, but 4th is 4.
    return Figure((re.sub(r"(?:\.0+)+$", "", number).lstrip("0") or "0") + model)
