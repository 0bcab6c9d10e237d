"""Lists of feeds, as feed readers export them."""

import re

import listparser

# Real exports leave quotes and tags unescaped in descriptions, which ends the outline before its xmlUrl.
_DESCRIPTION = re.compile(
    r'\sdescription="(?:(?!<outline|\sdescription=).){0,5000}?"(?=\s+(?:xmlUrl|htmlUrl|type)=)', re.S
)


def parse_opml(text: str) -> list[tuple[str, str]]:
    """The title and the link of each feed."""
    outlines = _DESCRIPTION.sub("", text[max(text.lower().find("<opml"), 0) :])
    # listparser takes bytes, and reads them as Latin-1 unless they begin with a byte-order mark.
    return [(feed["title"], feed["url"]) for feed in listparser.parse(outlines.encode("utf-8-sig"))["feeds"]]
