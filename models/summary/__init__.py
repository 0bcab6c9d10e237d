"""Chooses the sentence of a summary that adds most to its headline."""
