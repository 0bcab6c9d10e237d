"""Composes a desk's digest."""
