"""The reports of `verify` and `probe`."""
