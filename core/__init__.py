"""The product, free of any chat platform."""
