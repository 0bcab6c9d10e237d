"""A taste is a desk's own model, fitted to its votes in a fraction of a second."""
