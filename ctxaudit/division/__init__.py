"""A large log in partitions that workers audit apart. Start at `rounds.py`."""

from ctxaudit.division.rounds import audit_in_partitions

__all__ = ["audit_in_partitions"]
