"""Makes the shipped reader, and holds the labels of real days of news."""
