"""Finds a desk's stories again: by words, by period, and for the members who follow something."""
