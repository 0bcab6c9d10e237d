"""Counts a sentiment model's errors on real headlines, asked as a desk's watchlist asks."""

from collections import Counter
from pathlib import Path

import typer

from core.commands.steering.company_names import parse_companies
from models.sentiment.labels import UNSURE
from models.sentiment.model import SHIPPED, load_sentiment_model
from recipes.sentiment.data import headlines

WATCHED = """
Apple ticker: AAPL also: iPhone, iPad, MacBook
Alphabet ticker: GOOGL also: Google, YouTube, Bard, Gemini, Waymo
Microsoft ticker: MSFT also: Azure, Xbox, Copilot, Bing
Amazon ticker: AMZN also: AWS, Alexa, Kindle
Meta ticker: META also: Facebook, Instagram, WhatsApp, Llama
Tesla ticker: TSLA also: Cybertruck
Nvidia ticker: NVDA also: GeForce
Intel ticker: INTC
AMD ticker: AMD also: Ryzen, Radeon
Samsung
Sony also: PlayStation, PS5
Disney ticker: DIS also: Hulu, ESPN
Netflix ticker: NFLX
OpenAI also: ChatGPT
Uber ticker: UBER
General Motors ticker: GM also: GM, Cruise
Boeing ticker: BA
Target ticker: TGT
Shell ticker: SHEL
Visa ticker: V
Gap ticker: GPS
Arm ticker: ARM
Block ticker: SQ also: Cash App
Snap ticker: SNAP also: Snapchat
WeWork
Walmart ticker: WMT
Spotify ticker: SPOT
ByteDance also: TikTok
Epic Games also: Epic, Fortnite
Toyota ticker: TM
"""


def main(model: Path = SHIPPED) -> None:
    watched = {company.name: company for line in WATCHED.strip().splitlines() for company in parse_companies(line, [])}
    rows = headlines("test")
    judgements = load_sentiment_model(model).judge(
        [(row.text, watched[row.entity].names_for(row.text) or "") for row in rows]
    )
    counts: Counter[str] = Counter()
    for row, judgement in zip(rows, judgements, strict=True):
        accepted = (row.label, row.also)
        counts["errors"] += judgement.label not in accepted
        counts["of which unsure"] += judgement.label == UNSURE
        counts["errors by the highest score"] += not any(judgement.leans(label) for label in accepted if label)
        counts["errors if only the first label counts"] += judgement.label != row.label
    print(f"{len(rows)} headlines", *(f"{name} | {count}" for name, count in counts.items()), sep="\n")


if __name__ == "__main__":
    typer.run(main)
