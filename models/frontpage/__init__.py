"""Gives a story's chance of reaching a front page, with four architectures behind one interface."""
