"""Finding what an editor typed, as whole words, in a headline."""

import regex

# Chinese, Japanese, Korean and Thai put no space at a word's edge.
_SPACED_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"


def phrase_pattern(phrase: str, plural: bool = False) -> str:
    """For `regex`, since `re` takes milliseconds to compile each of these. Spaces and hyphens match alike."""
    words = [regex.sub("['’]", "['’]", regex.escape(word)) for word in regex.split(r"[\s-]+", phrase) if word]
    pattern = r"[\s-]+".join(words) or regex.escape(phrase)
    if regex.match(_SPACED_LETTER, phrase[0]):
        pattern = f"(?<!{_SPACED_LETTER}){pattern}"
    if regex.match(_SPACED_LETTER, phrase[-1]):
        if plural:
            pattern += "(?:e?s)?" if len(phrase) > 3 else "s?"  # "car" must not hide "cares"
        pattern += f"(?!{_SPACED_LETTER})"
    return pattern
