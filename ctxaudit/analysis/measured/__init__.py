"""What `verify` and `probe` measured, as far as it holds for a log's prompts and models."""
