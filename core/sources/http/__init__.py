"""Fetches safely from the web, and reads its pages."""
