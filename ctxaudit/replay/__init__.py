"""A cache model per provider family, and the bill."""

from ctxaudit.replay.bill import Bill, Replay, cost_of, dollars, is_charged, priced, simulated_bill
from ctxaudit.replay.rebill import rebill
from ctxaudit.replay.simulate import Tokens, simulate

__all__ = [
    "Bill",
    "Replay",
    "Tokens",
    "cost_of",
    "dollars",
    "is_charged",
    "priced",
    "rebill",
    "simulate",
    "simulated_bill",
]
