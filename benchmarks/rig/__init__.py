"""What the fault, load and command benchmarks have in common: the real process, and a world around it."""
