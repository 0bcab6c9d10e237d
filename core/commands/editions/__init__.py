"""The commands that schedule, post, preview and explain digests."""
