"""Judges a text's sentiment about a company, or calls it off-topic when it only shares the name."""
