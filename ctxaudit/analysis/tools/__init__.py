"""What tools and their results take of the input."""
