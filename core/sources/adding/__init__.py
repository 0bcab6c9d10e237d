"""Turns what an editor types after `add` into sources."""
