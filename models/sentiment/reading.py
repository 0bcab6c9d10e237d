"""Turns a text and a company into the one string that a network reads: `Intel | Senate « intel » panel meets`.

A company may be given by several names, as in `Gemini / Google`. The first is the one asked about, and all are marked.
"""

import html
import re
import unicodedata
from functools import lru_cache

import regex

MAX_CHARACTERS = 1500  # Well past the tokens that a network reads.
MAX_SEARCHED = 50_000
MAX_NAME = 100
LEAD_CHARACTERS = 160
BETWEEN_NAMES = " / "

_LINK_OR_COLOUR = re.compile(r"https?:/\S*|\b(?:www\.|pic\.twitter\.com/)\S+|\x1b\[[\d;]*m", re.IGNORECASE)
_RETWEET = re.compile(r"^\s*RT @\w+:?", re.IGNORECASE)
_LEGAL_FORM = re.compile(r"(?:,| &| and)? (?:inc|corp|corporation|co|ltd|plc|llc|ag|s\.?a|n\.?v)$", re.IGNORECASE)
_HASH = re.compile(r"#(?=[^\W\d])")
_EMOJI_RUN = regex.compile(r"(\p{Extended_Pictographic})\1*")
# Faces, hands and traders' signs carry an opinion. The names of the rest ("red apple") would only mislead.
_EXPRESSIVE = re.compile("[😀-🙄🤑🤔🤡🤢🤣🤦🤩🤬🤮🥰🥳👍👎👏💪🙌❤💔💩💀🚀📈📉🐂🐻💎💰💸🩸🟢🔻🎉]")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\p{Variation_Selector}\p{Emoji_Modifier}\p{Regional_Indicator}©®™]")
_TYPOGRAPHY = str.maketrans("‘’“”«»–—", '\'\'""""--')


def reading(text: str, entity: str) -> str:
    text, entity = plain(text), plain(entity)[:MAX_NAME]
    if not entity:
        return f"| {text[:MAX_CHARACTERS]}"
    pattern = mention_pattern(entity)
    first = pattern.search(text)
    if first and first.start() > 2 * LEAD_CHARACTERS:  # Or a long text would be cut before it names the company.
        text = text[first.start() - LEAD_CHARACTERS :].partition(" ")[2]
    marked = pattern.sub(r" « \g<0> » ", text[:MAX_CHARACTERS])
    return " ".join(f"{entity} | {marked}".split())


def plain(text: str) -> str:
    """Drops links and markup, and spells expressive emoji out, since the vocabulary has none."""
    text = _HASH.sub("", _RETWEET.sub("", _LINK_OR_COLOUR.sub(" ", html.unescape(text[:MAX_SEARCHED]))))
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).translate(_TYPOGRAPHY)
        text = _EMOJI_RUN.sub(_spelled, text)
    return " ".join(text.split())


def _spelled(run: regex.Match[str]) -> str:
    return f" [{unicodedata.name(run[1]).lower()}] " if _EXPRESSIVE.match(run[1]) else " "


def without_legal_form(name: str) -> str:
    return _LEGAL_FORM.sub("", name.rstrip(".,:")) or name


def first_name(entity: str) -> str:
    return entity.partition(BETWEEN_NAMES)[0]


@lru_cache(maxsize=4096)
def mention_pattern(entity: str) -> re.Pattern[str]:
    names = [name.lstrip("$@") or name for name in entity.split(BETWEEN_NAMES) if name] or [entity]
    longest_first = sorted([*names, *map(without_legal_form, names)], key=len, reverse=True)
    return re.compile(rf"(?<!\w)[$@]?(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.IGNORECASE)
