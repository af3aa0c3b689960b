"""How calls fit the window, how replies end, and how the application counts tokens."""
