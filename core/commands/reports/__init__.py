"""The commands that look back over a desk's stories and votes, with their charts."""
