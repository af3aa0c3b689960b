"""What is derived from a trace, once, for all who need it."""
