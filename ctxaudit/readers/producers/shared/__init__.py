"""What several producers need."""
