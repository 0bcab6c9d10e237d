"""The torch models, their training and their shipped weights."""
