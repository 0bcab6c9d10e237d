"""Makes the shipped merging model."""
