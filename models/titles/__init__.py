"""Writes Kaggle-style notebook titles with a word-level LSTM, and keeps them off harmful topics."""
