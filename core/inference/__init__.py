"""Runs the shared models on stories."""
