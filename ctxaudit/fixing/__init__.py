"""Writes the remedies of an audit back into the requests."""

from ctxaudit.fixing.rounds import Edit, Fixed, fix

__all__ = ["Edit", "Fixed", "fix"]
