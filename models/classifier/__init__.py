"""Classifies any labelled texts with an LSTM."""
