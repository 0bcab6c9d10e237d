"""The `newsdesk` command. Each module imports heavy libraries only inside the command that needs them."""
