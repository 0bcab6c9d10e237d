"""Judges whether two stories tell one event."""
