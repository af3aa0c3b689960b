"""Changes to what a conversation carries from call to call."""
