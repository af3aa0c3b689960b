"""Changes to tool definitions and tool results."""
