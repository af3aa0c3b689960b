"""Text to token counts, each API's framing, and images."""

from ctxaudit.tokens.choice import advice, counter_for, resolve, rivals
from ctxaudit.tokens.comparison import naive_counter
from ctxaudit.tokens.counter import Counter

__all__ = ["Counter", "advice", "counter_for", "naive_counter", "resolve", "rivals"]
