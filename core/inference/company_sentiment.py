"""Judges a text that someone gave for a company, in the same way for chat and for the command line."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from core.domain.company import Company
from models.sentiment.reading import mention_pattern

if TYPE_CHECKING:
    from models.sentiment.model import Judgement

Pair = tuple[str, str]  # This is a text, and the company to judge it for or "".
Judge = Callable[[Sequence[Pair]], Sequence["Judgement"]]

SURELY_OFF_TOPIC = 0.9
LONGEST_NAME_IN_WORDS = 5

_QUOTED_PREFIX = re.compile(r"""["“]([^"“”]{1,100})["”] ?: ?(.+)""")
# The colon of a time, a ratio or a link starts no text.
_PREFIX = re.compile(r"([^:]{1,60}?) ?:(?: |(?=[^\W\d])|(?<=[^\W\d]:)(?![/\\]))(.+)")
# Wires and forums put a label in front of a text just as we put a company. A label ends in one of these words.
_LABELS = """
    advice alert ama analysis announcement answer background bonus breaking brief btw caution chart column comment
    commentary confession confirmed context correction developing disclaimer discussion dd edit editorial eli5 example
    exclusive explained explainer fact factbox feature flash fwd fyi guide headline hn icymi idea imho imo important
    insight interview leak lesson live lol meanwhile nb new news newsflash note observation official omg op-ed opinion
    podcast poll prediction preview ps psa q question quote rant re recap recipe reminder report reports research
    result results revealed review roundup rumor rumour scoop seriously source sources spoiler study summary survey
    self take takeaway takeaways theory thought thoughts thread til tip tips tl;dr tldr today tonight truth tutorial
    twist update updated urgent verdict video warning watch wow yesterday
"""
# A phrase that is not capitalised like a name is a label if it opens with one of these.
_OPENERS = """
    a an another ask bad big bottom breaking case dear for fun good honest honestly hot how i i'm if in it it's just
    key let's long my no not on one our plot pro quick real sad serious show side so this to top unpopular we well what
    when why you your
"""


def company_and_text(typed: str, watched: Sequence[Company] = ()) -> Pair:
    """Splits "Company: text". A label such as "Hot take:" is no company, unless it is watched or in quotation marks."""
    if match := _QUOTED_PREFIX.fullmatch(typed):
        return match[1], match[2]
    match = _PREFIX.fullmatch(typed)
    if match and (any(company.answers_to(match[1]) for company in watched) or _may_be_a_company(match[1])):
        return match[1], match[2]
    return "", typed


def names_company(text: str, company: str) -> bool:
    return bool(mention_pattern(company).search(text))


def judge_for_companies(judge: Judge, pairs: Sequence[Pair]) -> list["Judgement"]:
    """Judges each text for its company.

    In "Intel: chairman resigns" the company is the subject, so a text that does not name it is judged with the name
    in front. That would make nearly anything its news, so a sentence that is surely off-topic by itself stays so.
    """
    judgements = list(judge(pairs))
    rows = [row for row, pair in enumerate(pairs) if _lacks_a_subject(*pair, judgements[row])]
    if rows:
        with_subject = [(f"{company}: {text}", company) for text, company in (pairs[row] for row in rows)]
        for row, judgement in zip(rows, judge(with_subject), strict=True):
            judgements[row] = judgement
    return judgements


def _lacks_a_subject(text: str, company: str, as_it_stands: "Judgement") -> bool:
    if not company or not as_it_stands.readable or names_company(text, company):
        return False
    return not text[0].isupper() or as_it_stands.scores["off-topic"] < SURELY_OFF_TOPIC


def _may_be_a_company(prefix: str) -> bool:
    words = re.sub(r"\s+#?\d+(?:-.*)?$", "", prefix).replace("’", "'").strip(" *_[]()!🚨").split()
    if not 0 < len(words) <= LONGEST_NAME_IN_WORDS or not any(map(str.isalpha, prefix)):
        return False
    if words[0].lower() == "rt" or prefix.lower() == "just in":
        return False
    is_capitalised = not any(word.islower() for word in words)
    is_phrase = len(words) > 1 and not is_capitalised and words[0].lower() in _OPENERS.split()
    return not is_phrase and words[-1].lower() not in _LABELS.split()
