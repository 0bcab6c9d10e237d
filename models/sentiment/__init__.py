"""Sentiment about a company, or "off-topic" when a text only shares its name."""
