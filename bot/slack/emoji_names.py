"""Slack names its emoji (`+1::skin-tone-3`); the product speaks Unicode."""

import re

import emoji

_TONES = {f"skin-tone-{number}": chr(0x1F3FB + number - 2) for number in range(2, 7)}
_FLAG = re.compile(r"flag-([a-z]{2})")
_FLAG_OFFSET = 0x1F1E6 - ord("a")
_EMOJI_STYLE = "\ufe0f"


def to_unicode(name: str) -> str:
    """A name that Unicode lacks is the workspace's own, and comes back as `:name:`."""
    base, _, tone = name.partition("::")
    if flag := _FLAG.fullmatch(base):
        return "".join(chr(ord(letter) + _FLAG_OFFSET) for letter in flag[1])
    for spelling in (base, base.replace("-", "_")):
        symbol = emoji.emojize(f":{spelling}:", language="alias")
        if emoji.is_emoji(symbol):
            return symbol[0] + _TONES[tone] + symbol[1:].removeprefix(_EMOJI_STYLE) if tone in _TONES else symbol
    return f":{base}:"


def to_name(symbol: str) -> str:
    if symbol.startswith(":"):
        return symbol.strip(":")
    if all(ord("a") <= ord(letter) - _FLAG_OFFSET <= ord("z") for letter in symbol):
        return "flag-" + "".join(chr(ord(letter) - _FLAG_OFFSET) for letter in symbol)
    for name, tone in _TONES.items():
        if tone in symbol:
            return f"{to_name(symbol.replace(tone, ''))}::{name}"
    return emoji.demojize(symbol, language="alias").strip(":")
