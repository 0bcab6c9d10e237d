"""Trains a scorer on an archive."""
