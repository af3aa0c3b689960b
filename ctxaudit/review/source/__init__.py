"""Prompts and habits in Python, TypeScript and JavaScript."""
