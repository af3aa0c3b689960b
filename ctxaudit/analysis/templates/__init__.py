"""What is fixed in a prompt, and what is filled in on each call."""
