"""Prices the remedies that an audit finds: each alone, and all together."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from ctxaudit.analysis.cache.sharing import CacheSharing
from ctxaudit.analysis.log import Log
from ctxaudit.changes import Account, Remedy
from ctxaudit.changes.cache.repeat import next_like
from ctxaudit.engine.editing import apply
from ctxaudit.engine.evaluate import editor_for, evaluate
from ctxaudit.engine.signatures import breaks_signature, is_bound
from ctxaudit.engine.variant import Edit, Variant
from ctxaudit.replay import cost_of, simulate
from ctxaudit.trace import Call


class _Price(NamedTuple):
    saving: int | None
    is_idle: bool = False  # the remedies found nothing to edit
    account: Account | None = None  # of the first that did find something
    edited_cost: int = 0  # of the calls that they change, as logged
    openings: Set[Hashable] = frozenset()  # by which the calls may share a cache, before or after
    is_partial: bool = False  # most of the calls that they change have no price


class Pricer:
    """For some calls of one prompt, while the rest of the log stays as it is."""

    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self.calls, self._log = calls, log
        self._known: dict[Hashable, _Price] = {}

    def edit(self, remedy: Remedy) -> Edit:
        return Edit(remedy.change.name, remedy, self.calls[0].prompt, remedy.only or self._numbers)

    def calls_for(self, remedies: Sequence[Remedy]) -> Sequence[Call]:
        """Those that any of the remedies is for."""
        if not all(remedy.only for remedy in remedies):
            return self.calls
        numbers = {number for remedy in remedies for number in remedy.only or ()}
        return [self._log.trace.calls[number] for number in sorted(numbers)]

    def changed(self, remedies: Iterable[Remedy]) -> Sequence[Call]:
        return apply(map(self.edit, remedies), self.calls, editor_for(self._log)).calls

    def account(self, remedy: Remedy) -> Account:
        """What it did as it was priced or, if it was not, what it would do."""
        priced = self.price([remedy]).account
        return priced or remedy.account(self.calls_for([remedy]), editor_for(self._log))

    def risk(self, remedy: Remedy) -> str | None:
        return self.edit(remedy).risk(self.account(remedy), self.calls, self._log)

    def edits(self, remedy: Remedy) -> bool:
        if (price := self.price([remedy])).account or price.is_idle:
            return not price.is_idle
        return list(self.changed([remedy])) != list(self.calls)

    def breaks_signatures(self, remedy: Remedy) -> bool:
        catalog, calls = self._log.catalog, self._log.trace.calls
        return any(is_bound(call, catalog) for call in self.calls) and any(
            call.number >= 0 and breaks_signature(calls[call.number], call, catalog)
            for call in self.changed([remedy])
        )

    def saving(self, remedies: Sequence[Remedy]) -> int | None:
        """Negative where they cost more; None where a price is unknown."""
        return self.price(remedies).saving

    def is_priced(self, remedy: Remedy) -> bool:
        """Whether at least half of the calls that it changes have a price."""
        price = self.price([remedy])
        return price.saving is not None and not price.is_partial

    def promise(self, remedy: Remedy) -> int | None:
        """A finding's saving. It is unknown, not zero, where no edit can stand for the fix.

        It is at most what the calls that change now cost, though others may gain from their cache.
        """
        price = self.price([remedy])
        if price.saving is None or price.is_idle:
            return None
        saved = max(0, min(price.saving, price.edited_cost))
        return None if price.is_partial and not saved else saved

    def price(self, remedies: Sequence[Remedy]) -> _Price:
        remedies = [remedy for remedy in remedies if not remedy.change.free]
        key = frozenset((each.change.name, repr(each.params), each.only) for each in remedies)
        if key not in self._known:
            self._known[key] = self._evaluated(remedies) if remedies else _Price(0)
        return self._known[key]

    def saving_when_repeated(self, remedy: Remedy) -> int | None:
        """One call shows no cache. This is what each later call like it would save."""
        catalog, editor = self._log.catalog, editor_for(self._log)
        pair = [self.calls[0], next_like(self.calls[0], editor)]
        before, after = (
            cost_of(calls[-1], simulate(calls, catalog)[-1], catalog)
            for calls in (pair, remedy.apply(pair, editor))
        )
        if before is None or after is None:
            return None
        return max(0, min(before - after, self._log.replay.costs[self.calls[0].number] or 0))

    def combine(self, remedies: Iterable[Remedy], chosen: Sequence[Remedy] = ()) -> list[Remedy]:
        """Adds to `chosen` each remedy that still saves beside the others, the largest first."""
        best = list(chosen)
        for remedy in sorted(remedies, key=lambda remedy: -(self.saving([remedy]) or 0)):
            options = [best, [*best, remedy], [remedy]] if self.saving([remedy]) else [best]
            best = max(options, key=lambda option: self.saving(option) or 0)
        return best

    @cached_property
    def _numbers(self) -> frozenset[int] | None:
        is_all = len(self.calls) == len(self._log.reported[self.calls[0].prompt])
        return None if is_all else frozenset(call.number for call in self.calls)

    def _evaluated(self, remedies: Sequence[Remedy]) -> _Price:
        log = self._log
        if log.replay.bill_of(self.calls_for(remedies)).cost is None:
            return _Price(None)
        result = evaluate(log, Variant(tuple(map(self.edit, remedies))), whole=False)
        account = next((e.account for e in result.effects.values() if e.changed), None)
        if not account:
            return _Price(0, is_idle=True)
        calls, now = self.calls_for(remedies), {call.number: call for call in result.calls}
        edited = [
            call for call in calls if (new := now.get(call.number)) is not call and new != call
        ]
        bill = log.replay.bill_of(edited)
        is_partial = 2 * bill.unpriced > bill.calls
        price = _Price(result.saving, False, account, bill.cost or 0, is_partial=is_partial)
        if len(self.calls) == len(log.trace.calls):
            return price
        return price._replace(openings=log.derived(CacheSharing).openings([*calls, *result.calls]))


def joint_saving(
    log: Log, chosen: Mapping[Pricer, Sequence[Remedy]], may_lose: bool = False
) -> int:
    """What all the remedies save together. Savings add up only where no cache is shared."""
    prices = {pricer: pricer.price(remedies) for pricer, remedies in chosen.items() if remedies}
    marks = {pricer: {pricer.calls[0].prompt, *price.openings} for pricer, price in prices.items()}
    uses = Counter(mark for each in marks.values() for mark in each)
    sharing = {pricer for pricer in prices if any(uses[mark] > 1 for mark in marks[pricer])}
    apart = sum(price.saving or 0 for pricer, price in prices.items() if pricer not in sharing)
    edits = [pricer.edit(r) for pricer in prices if pricer in sharing for r in chosen[pricer]]
    together = evaluate(log, Variant(tuple(edits)), whole=False).saving if edits else 0
    return apart + (together or 0 if may_lose else max(0, together or 0))
