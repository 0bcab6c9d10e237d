"""Reads the tables that users give, and writes those that they take away."""
