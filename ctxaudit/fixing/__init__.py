"""Chooses the remedies of an audit that can be written, and writes changed requests."""

from ctxaudit.fixing.entries import write_log
from ctxaudit.fixing.requests import Requests
from ctxaudit.fixing.rounds import Fix, Rewrite, plan_fix

__all__ = ["Fix", "Requests", "Rewrite", "plan_fix", "write_log"]
