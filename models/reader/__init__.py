"""Reads a story once, by its headline and summary, for what grouping, ranking and taste need."""
