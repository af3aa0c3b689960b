"""Learns how a template sets its chunks apart, from the texts that it has made."""
