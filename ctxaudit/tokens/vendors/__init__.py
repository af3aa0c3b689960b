"""A file per vendor: how its models see a prompt. The constants are measured on billed calls."""
