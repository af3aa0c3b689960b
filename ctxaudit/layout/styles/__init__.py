"""A file for each way of setting chunks apart."""
