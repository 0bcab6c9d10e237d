"""The commands that tell a desk what to favour, hide and watch."""
