"""The database, split by subject. Each function takes a connection and runs inside one transaction."""
