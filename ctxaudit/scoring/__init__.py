"""The score, the comparison with a baseline, and the gates."""
