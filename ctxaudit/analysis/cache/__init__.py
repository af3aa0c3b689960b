"""What the prompt cache served, what it missed, and why."""
