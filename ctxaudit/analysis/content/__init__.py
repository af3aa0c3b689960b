"""Text that takes tokens and tells the model nothing new."""
