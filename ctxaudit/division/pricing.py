"""The remedies that a partition is priced with. In the end they are those of the whole log."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.parts import value_of
from ctxaudit.attribution import Keys, Spending, spending_of
from ctxaudit.audit import Diagnosis
from ctxaudit.audit.together import Proposal, made_together
from ctxaudit.catalog import profile_of
from ctxaudit.changes import Remedy
from ctxaudit.engine import Pricer
from ctxaudit.trace import Call

_THREAD = "project", "subagent"


class Reach(NamedTuple):
    """The calls of a prompt that have one of these values. With no keys, that is all of them."""

    keys: tuple[str, ...] = ()
    values: frozenset[tuple[object, ...]] = frozenset({()})

    @classmethod
    def of(cls, calls: Iterable[Call], keys: tuple[str, ...]) -> "Reach":
        return cls(keys, frozenset(_values(call, keys) for call in calls))

    def plus(self, other: "Reach") -> "Reach":
        return Reach(self.keys, self.values | other.values) if self.keys == other.keys else Reach()

    def within(self, other: "Reach") -> "Reach":
        return Reach(self.keys, self.values & other.values) if self.keys == other.keys else self


def _values(call: Call, keys: Sequence[str]) -> tuple[object, ...]:
    return tuple([value_of(call, key) for key in keys])


def threads_in(calls: Sequence[Call]) -> Reach:
    """Of one prompt: all of it, which for a coding agent is some projects' threads."""
    return Reach.of(calls, _THREAD) if profile_of(calls[0]).agent else Reach()


class Order(NamedTuple):
    """A finding's remedy, in terms that hold in any partition."""

    remedy: Remedy
    reach: Reach
    is_risky: bool

    @classmethod
    def of(cls, finding: Diagnosis, log: Log) -> "Order | None":
        if not (remedy := finding.remedy):
            return None
        calls, reach = log.reported[finding.prompt], Reach()
        if finding.part:
            keys = _THREAD if profile_of(calls[0]).agent else (finding.part.key,)
            reach = Reach.of((c for c in calls if not remedy.only or c.number in remedy.only), keys)
        return cls(replace(remedy, only=None), reach, bool(finding.risk))


Orders = Mapping[Hashable, tuple[str, Order]]  # by finding, with its prompt's id in the partition


class Basket(NamedTuple):
    """What one partition is to price."""

    made: Orders  # each alone, and all together
    advised: Orders  # each alone


class Pricing(NamedTuple):
    """Of one partition, in picodollars. A remedy may lose money there."""

    alone: dict[Hashable, int]  # by finding
    safe_saving: int
    saving: int
    spending: Spending


def priced(log: Log, basket: Basket, breakdowns: Sequence[Keys]) -> Pricing:
    orders = {**basket.made, **basket.advised}
    pricers = {prompt: Pricer(log.reported[prompt], log) for prompt, _ in orders.values()}
    alone, proposals = dict.fromkeys(orders, 0), []
    for finding, (prompt, (remedy, (keys, values), is_risky)) in orders.items():
        pricer = pricers[prompt]
        if only := frozenset(c.number for c in pricer.calls if _values(c, keys) in values):
            remedy = replace(remedy, only=only if len(only) < len(pricer.calls) else None)
            alone[finding] = pricer.promise(remedy) or min(0, pricer.saving([remedy]) or 0)
            if alone[finding] and finding in basket.made:
                proposals.append(Proposal(pricer, remedy, is_risky))
    safe, every = made_together(log, proposals)
    spending = spending_of(log, breakdowns if basket.made else (), every.edits, safe.edits)
    return Pricing(alone, safe.saving, every.saving, spending)
