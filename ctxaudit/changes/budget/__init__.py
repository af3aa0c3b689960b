"""Changes that keep a call inside a limit."""
