"""Prompts that have a file of their own."""
