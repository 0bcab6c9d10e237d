"""Makes the shipped model that chooses a card's sentence."""
