"""Kaggle-style notebook titles: a word-level language model, and the typist that dresses its words."""
