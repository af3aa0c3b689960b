"""Audits LLM prompts: finds context anti-patterns and prices their fixes by replay."""
