"""Calls to a trace: duplicates merged, sessions and prompts inferred, counts calibrated."""

from ctxaudit.assembly.assemble import assemble, load

__all__ = ["assemble", "load"]
