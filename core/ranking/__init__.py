"""Orders a desk's events, picks those of a digest, and says why."""
