"""A desk in the terminal, for trying Newsdesk without a chat platform."""
