"""Takes from an item's text what its publishing software added, so that only the story's own words remain."""

import re

from core.sources.text import MAX_SUMMARY, paragraphs, shorten

_READ_ON = (
    r"(?:Read (?:[Mm]ore|[Oo]n|(?:[Tt]he )?(?:[Rr]est|(?:[Ff]ull|[Ee]ntire|[Ww]hole) (?:[Aa]rticle|[Ss]tory|[Pp]ost)))"
    r"|READ MORE|(?:Continue|Keep) [Rr]eading|Click here (?:to read|for) (?:more|the full \w+)"
    r"|Read \d+ remaining paragraphs|Weiterlesen|Lire la suite|Leer más|Seguir leyendo|Leia mais|Leggi tutto)"
)
_COUNT = r"\d[\d,]{0,9} (?:points?|comments?)"
_WHOLE_PARAGRAPH = re.compile(
    r"(?:Article|Comments) URL: \S+|Points: \d+|# Comments: \d+|Comments|Discuss(?:ion)?|Source|\W*Permalink"
    rf"|{_COUNT}(?:\W+{_COUNT})?"
    r"|(?:submitted by|\[link\]).*\[comments\]|Tags: .*|Filed under:? .*"
    rf"|\W*{_READ_ON}(?:\W*| (?:at|on|of|here|about)\b.{{0,80}})"
)
_OPENING = re.compile(r"arXiv:\S+ Announce Type: \S+ (?:Abstract: ?)?|Article URL: \S+(?: Comments URL: \S+)? ?")
# A footer names a title and a site, where prose goes on in small letters, or with a clause after the site.
_ANY_TITLE = r"(?:(?!The post ).){1,300}?"
_TITLE = rf"(?![a-zà-ÿ’']+[ ,]){_ANY_TITLE}"
_SITE = r"(?:(?!, [a-z]| (?:in|on|last|this|after|before|when|but|where) |\. ).){1,120}?(?:\.(?= )|$)"
# Some feeds put these first, so each takes only its own sentence, and any scrap that is left after it.
_CREDITS = [
    re.compile(rf"{pattern}(?:.{{0,30}}$| )")
    for pattern in (
        rf"Th(?:e|is) (?:post|article|story),? {_TITLE} (?:appeared first|(?:first|originally) appeared) on {_SITE}",
        rf"The post (?:(?<=… The post )|(?<=\] The post )){_ANY_TITLE} (?:appeared first|first appeared) on {_SITE}",
        r"This (?:post|article|story) (?:was )?(?:originally|first) (?:appeared|published) (?:on|in|at) "
        r".{1,300}?(?:\.[\])]?(?= )|[\])](?= [A-Z])|$)",
        rf"Der Beitrag {_TITLE} erschien zuerst auf {_SITE}",
        rf"L[’']article {_TITLE} est apparu en premier sur {_SITE}",
        rf"La entrada {_TITLE} (?:se publicó|aparece) primero en {_SITE}",
    )
]
# Each starts with a literal, which keeps the search fast, and runs to the end of the text.
_ENDINGS = [
    re.compile(pattern)
    for pattern in (
        r"submitted by /u/.*",
        r"Discuss this \w+ in (?:our|the) forums?\W*$",
        r"Points: \d+ # Comments: \d+$",
        r"\[(?i:read more|more|continue reading|link)\W*\]$",
    )
]
# Prose counts points too, so a lone count goes only after a full stop or a bar, and if no full stop follows it.
_COUNTS_ENDING = re.compile(rf"(?:(?<=[.!?…]) | [|·•] | (?={_COUNT} ?[|·•])){_COUNT}(?:\W{{1,3}}{_COUNT})?$")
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
    for credit in _CREDITS:
        if found := credit.search(text):
            text = text[: found.start()].rstrip("[(") + text[found.end() :]
    if found := _READ_ON_ENDING.search(text):
        text = text[: found.start()].rstrip(" [(|–—-»")
    text = text.rstrip()
    if text.endswith(("point", "points", "comment", "comments")):
        text = _COUNTS_ENDING.sub("", text)
    if text.endswith("]") and (found := _ELLIPSIS.search(text)):
        text = text[: found.start()]
        text += "" if _WHOLE_SENTENCE.search(text[-8:]) else "…"
    return shorten(text, MAX_SUMMARY)
