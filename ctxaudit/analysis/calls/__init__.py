"""Whole calls that need not have been made."""
