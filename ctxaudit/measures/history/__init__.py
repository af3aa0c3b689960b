"""What a conversation carries from call to call, and what cutting it loses."""
