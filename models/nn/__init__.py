"""Holds the building blocks that several models share."""
