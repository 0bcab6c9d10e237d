"""The commands that ask a model about a text, which is neither stored nor logged."""
