"""A cache model per provider family, and the bill."""

from ctxaudit.replay.bill import Bill, Replay, cost_of, dollars, priced, saving, simulated_bill
from ctxaudit.replay.simulate import Tokens, simulate

__all__ = [
    "Bill",
    "Replay",
    "Tokens",
    "cost_of",
    "dollars",
    "priced",
    "saving",
    "simulate",
    "simulated_bill",
]
