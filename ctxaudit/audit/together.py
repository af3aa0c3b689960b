"""What the remedies of the errors and warnings save when they are all made."""

from collections.abc import Iterable
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.changes import Remedy
from ctxaudit.engine import Edit, Pricer, joint_saving
from ctxaudit.trace import grouped

_Chosen = dict[Pricer, list[Remedy]]


class Proposal(NamedTuple):
    pricer: Pricer  # of its prompt
    remedy: Remedy
    is_risky: bool


class Together(NamedTuple):
    saving: int  # picodollars
    edits: tuple[Edit, ...]


def made_together(log: Log, proposals: Iterable[Proposal]) -> tuple[Together, Together]:
    """The safe ones, and all of them. One that adds nothing to the others is left out.

    One that loses money is not: it was proposed for what it saves in the log's other partitions.
    """
    safe, every, has_losses = _Chosen(), _Chosen(), False
    for pricer, own in grouped(proposals, lambda each: each.pricer).items():
        losing = [each for each in own if (pricer.saving([each.remedy]) or 0) < 0]
        safely = pricer.combine(each.remedy for each in own if not each.is_risky)
        at_risk = pricer.combine((each.remedy for each in own if each.is_risky), safely)
        safe[pricer] = safely + [each.remedy for each in losing if not each.is_risky]
        every[pricer] = at_risk + [each.remedy for each in losing]
        has_losses |= bool(losing)
    least = _together(log, safe, has_losses)
    most = least if every == safe else _together(log, every, has_losses)
    return least, most if most.saving > least.saving or has_losses else least


def _together(log: Log, chosen: _Chosen, may_lose: bool) -> Together:
    saving = joint_saving(log, chosen, may_lose)
    edits = (pricer.edit(remedy) for pricer, remedies in chosen.items() for remedy in remedies)
    return Together(saving, tuple(edits) if saving else ())
