"""Stores sources, and the stories that they bring."""
