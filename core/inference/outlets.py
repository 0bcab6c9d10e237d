"""Recognises a news outlet's name before a headline. To the sentiment model, it is a company like any other."""

import re
from collections.abc import Iterable

from core.sources.adding.packs import packs

_WELL_KNOWN = """
    Reuters, Bloomberg, Bloomberg News, BBG, AP, Associated Press, AFP, Dow Jones, Dow Jones Newswires, Xinhua, Yonhap,
    Kyodo, PR Newswire, Business Wire, WSJ, Wall Street Journal, FT, Financial Times, NYT, NY Times, New York Times,
    Washington Post, WaPo, New York Post, LA Times, USA Today, Times, Guardian, Telegraph, Economist, Nikkei,
    Nikkei Asia, SCMP, Caixin, Handelsblatt, Spiegel, Barron's, Forbes, Fortune, Business Insider, Information, Axios,
    Politico, Semafor, Wired, DigiTimes, Benzinga, Seeking Alpha, Yahoo Finance, CNBC, CNN, BBC, BBC News, NPR,
    ABC News, CBS News, NBC News, Fox News, Fox Business, Sky News, Al Jazeera
"""
# As in "Reuters exclusive", "via the FT" and "wsj.com".
_AROUND_A_NAME = re.compile(r"\b(?:the|via|per|from|exclusive|breaking|scoop|reports?|sources?|says|www|com)\b")


def is_outlet(name: str, source_titles: Iterable[str] = ()) -> bool:
    titles = [*(source.title for pack in packs().values() for source in pack.sources), *source_titles]
    # A feed's title may go on with its section or its slogan.
    known = [*_WELL_KNOWN.split(","), *(re.split(r": | [-–—|»>] ", title)[0] for title in titles)]
    return _key(name) in map(_key, known)


def _key(name: str) -> str:
    return re.sub(r"\W", "", _AROUND_A_NAME.sub("", name.casefold()))
