"""Measurements of a model on the prompts of a log."""
