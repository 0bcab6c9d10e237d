"""Reads feeds of every dialect."""
