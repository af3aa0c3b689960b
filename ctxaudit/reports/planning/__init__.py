"""The reports of `whatif` and `plan`."""
