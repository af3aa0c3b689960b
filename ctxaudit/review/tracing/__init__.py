"""Follows values through code and templates. It reads their syntax, and runs nothing."""
