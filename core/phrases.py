"""Finding what an editor typed, as whole words, in a headline."""

import re

# Chinese, Japanese, Korean and Thai put no space at a word's edge.
_SPACED_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"


def phrase_pattern(phrase: str, plural: bool = False) -> str:
    """A regular expression in which any space or hyphen, and either apostrophe, stands for the other."""
    words = [re.sub("['’]", "['’]", re.escape(word)) for word in re.split(r"[\s-]+", phrase) if word]
    before = f"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, phrase[0]) else ""
    after = f"{'(?:e?s)?' if plural and len(phrase) > 3 else 's?' if plural else ''}(?!{_SPACED_LETTER})"
    body = r"[\s-]+".join(words) or re.escape(phrase)
    return before + body + (after if re.match(_SPACED_LETTER, phrase[-1]) else "")
