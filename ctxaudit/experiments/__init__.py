"""Sampling, sending, grading and statistics. The only package that calls a model."""
