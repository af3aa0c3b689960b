"""Scores for the replies to a call as it was and as changed."""
