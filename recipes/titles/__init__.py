"""Makes the shipped title model, and the topic reader that guards it."""
