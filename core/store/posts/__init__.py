"""Stores what is posted to a desk, and the reactions to it."""
