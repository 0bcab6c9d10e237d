"""Measures how often the language check refuses a headline, and its speed: `python -m benchmarks.language`."""

import time

from core.sources.http.web import Response
from core.sources.syndication.feeds import parse_feed
from models.language import is_english, is_gibberish
from recipes.corpus import corpus_path, corpus_rows

FOREIGN_FEEDS = {"Slovak": "aktuality.rss", "Dutch": "phpxml.rss", "Chinese": "kc0011.rss"}


def main() -> None:
    sets = {site: [row["headline"] for row in corpus_rows(f"frontpage/{site}/test")] for site in ("hn", "lobsters")}
    sets["newswire"] = [row["text"] for row in corpus_rows("unlabelled/newswire")[-20_000:]]
    for language, name in FOREIGN_FEEDS.items():
        text = Response("", 200, corpus_path(f"feeds/rsparser/{name}").read_bytes()).text()
        sets[language] = [entry.headline for entry in parse_feed(text, "", name).entries]
    for name, texts in sets.items():
        foreign, mashed = sum(not is_english(text) for text in texts), sum(map(is_gibberish, texts))
        print(f"{name}: of {len(texts):,}, {foreign} not English ({foreign / len(texts):.2%}), {mashed} gibberish")
    started = time.process_time()
    checked = [is_english(text) for text in sets["newswire"]]
    print(f"{len(checked) / (time.process_time() - started):,.0f} newswire headlines a second, on one core")


if __name__ == "__main__":
    main()
