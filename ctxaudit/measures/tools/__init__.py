"""Tool definitions and tool results."""
