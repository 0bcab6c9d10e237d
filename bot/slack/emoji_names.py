"""Translates between Slack's emoji names, such as `+1::skin-tone-3`, and the Unicode that the product speaks."""

from collections.abc import Iterator

from emoji_data_python import EmojiChar, emoji_data  # This is emoji-datasource, from which Slack takes its names.

_LIGHTEST_TONE = 0x1F3FB  # Slack calls it skin-tone-2.
_EMOJI_STYLE = "\ufe0f"


def _in_every_tone(emoji: EmojiChar, name: str) -> Iterator[tuple[str, str]]:
    yield name, emoji.char
    for codes, variation in emoji.skin_variations.items():
        tones = "-".join(str(int(code, 16) - _LIGHTEST_TONE + 2) for code in codes.split("-"))
        yield f"{name}::skin-tone-{tones}", variation.char


_OWN_NAMES = dict(pair for emoji in emoji_data for pair in _in_every_tone(emoji, emoji.short_name))
_ALIASES = dict(pair for emoji in emoji_data for name in emoji.short_names for pair in _in_every_tone(emoji, name))
_SYMBOLS = _ALIASES | _OWN_NAMES
_NAMES = {symbol.replace(_EMOJI_STYLE, ""): name for name, symbol in _OWN_NAMES.items()}


def to_unicode(name: str) -> str:
    """Returns the emoji, or `:name:` for one that is the workspace's own."""
    without_tone = name.partition("::")[0]
    return _SYMBOLS.get(name) or _SYMBOLS.get(without_tone) or f":{without_tone}:"


def to_name(symbol: str) -> str:
    return _NAMES.get(symbol.replace(_EMOJI_STYLE, "")) or symbol.strip(":")
