"""Makes the shipped front-page scorer."""
