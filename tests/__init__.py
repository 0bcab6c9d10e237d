"""Makes this a regular package, so that it comes before the `tests` that emoji-data-python installs."""
