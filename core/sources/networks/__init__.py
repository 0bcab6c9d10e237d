"""Reads Hacker News, Bluesky and Mastodon through their own interfaces."""
