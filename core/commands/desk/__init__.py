"""The commands that manage a desk as a whole: its settings and its data."""
