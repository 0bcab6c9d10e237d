"""Holds the one training loop, and what every model needs around it."""
