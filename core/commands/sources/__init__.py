"""The commands that choose where a desk's stories come from."""
