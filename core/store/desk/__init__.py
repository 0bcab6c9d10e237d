"""Stores desks, and what their editors and members have asked for."""
