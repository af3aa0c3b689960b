"""Measures of retrieved text."""
