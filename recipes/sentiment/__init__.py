"""Makes the shipped sentiment model."""
