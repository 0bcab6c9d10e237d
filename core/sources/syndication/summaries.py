"""Takes from an item's text what its publishing software added, so that only the story's own words remain."""

import re

from core.sources.text import MAX_SUMMARY, paragraphs, shorten

_READ_ON = (
    r"(?:Read (?:[Mm]ore|[Oo]n|(?:[Tt]he )?(?:[Rr]est|(?:[Ff]ull|[Ee]ntire|[Ww]hole) (?:[Aa]rticle|[Ss]tory|[Pp]ost)))"
    r"|READ MORE|(?:Continue|Keep) [Rr]eading|Click here (?:to read|for) (?:more|the full \w+)"
    r"|Read \d+ remaining paragraphs|Weiterlesen|Lire la suite|Leer más|Seguir leyendo|Leia mais|Leggi tutto)"
)
_WHOLE_PARAGRAPH = re.compile(
    r"(?:Article|Comments) URL: \S+|Points: \d+|# Comments: \d+|Comments|Discuss(?:ion)?|Source|\W*Permalink"
    r"|\d[\d,]* (?:points?|comments?)(?:\W+\d[\d,]* (?:points?|comments?))?"
    r"|(?:submitted by|\[link\]).*\[comments\]|Tags: .*|Filed under:? .*"
    rf"|\W*{_READ_ON}(?:\W*| (?:at|on|of|here|about)\b.{{0,80}})"
)
_OPENING = re.compile(r"arXiv:\S+ Announce Type: \S+ (?:Abstract: ?)?|Article URL: \S+(?: Comments URL: \S+)? ?")
# Each starts with a literal, which keeps the search fast, and runs to the end of the text.
_ENDINGS = [
    re.compile(pattern)
    for pattern in (
        r"The (?:post|article) (?:(?!The post ).){1,300}? (?:appeared first|first appeared) on .*",
        r"This (?:post|article|story) (?:was )?(?:originally|first) (?:appeared|published) (?:on|in|at) .{0,300}$",
        r"Der Beitrag .{1,300}? erschien zuerst auf .*",
        r"L[’']article .{1,300}? est apparu en premier sur .*",
        r"La entrada .{1,300}? (?:se publicó|aparece) primero en .*",
        r"submitted by /u/.*",
        r"Points: \d+ # Comments: \d+$",
        r"\[(?i:read more|more|continue reading|link)\W*\]$",
    )
]
# These words also occur in prose, so they count only where they start a sentence and hardly anything follows.
_READ_ON_ENDING = re.compile(
    rf"{_READ_ON}(?:\W*| (?:at|on|of this story at) [^.!?]{{1,40}}(?:\.\w+)?\W*| .{{0,300}}[→»]| ?\| Comments)$"
)
# Without a full stop, a standfirst would run into the paragraph after it.
_UNENDED_LINE = re.compile(r"^(.{40,}[\w%][’”]?)\n(?=[A-Z“‘])", re.M)
_ELLIPSIS = re.compile(r"\s*\[(?:…|\.\.\.)\]$")
_WHOLE_SENTENCE = re.compile(r"(?:[a-z]{3}|\d|\))[\"”]?[.!?][\"”]?$")  # and not "U.S." or "Inc."


def summary_of(markup: str) -> str:
    """Returns the opening of an HTML text, as plain text without boilerplate."""
    text = "\n".join(paragraph for paragraph in paragraphs(markup) if not _WHOLE_PARAGRAPH.fullmatch(paragraph))
    text = _UNENDED_LINE.sub(r"\1. ", text).replace("\n", " ")
    if opening := _OPENING.match(text):
        text = text[opening.end() :]
    text = text[: MAX_SUMMARY + 1000]
    for ending in _ENDINGS:
        if found := ending.search(text):
            text = text[: found.start()]
    if found := _READ_ON_ENDING.search(text):
        text = text[: found.start()].rstrip(" [(|–—-»")
    text = text.rstrip()
    if text.endswith("]") and (found := _ELLIPSIS.search(text)):
        text = text[: found.start()]
        text += "" if _WHOLE_SENTENCE.search(text[-8:]) else "…"
    return shorten(text, MAX_SUMMARY)
