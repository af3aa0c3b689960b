"""How calls fit their windows, and what their text measures."""
