"""The recording proxy: runs a command, and writes down the calls that it makes to a model."""

from ctxaudit.capture.command import CannotRun, locate, run_recorded
from ctxaudit.capture.tape import Tape
from ctxaudit.capture.upstreams import configured_upstreams

__all__ = ["CannotRun", "Tape", "configured_upstreams", "locate", "run_recorded"]
