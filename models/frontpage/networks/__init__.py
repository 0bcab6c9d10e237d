"""Holds the scorer's four architectures."""
