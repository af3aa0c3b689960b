"""Templates, source code and agents' instruction files to calls, with their lines."""
