"""Holds the commands that find a desk's stories: `search`, `recap` and `follow`."""
