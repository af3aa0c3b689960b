"""Changes to retrieved text."""
