"""Reading feeds, Hacker News, Bluesky and Mastodon. Nothing here touches the store."""
