"""Small sequence models that learn rules."""
