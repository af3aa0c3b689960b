"""Changes that let the prompt cache serve more."""
