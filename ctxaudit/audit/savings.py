"""Prices remedies: the bill replayed as it is, less the bill replayed with them."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.audit.finding import Diagnosis
from ctxaudit.changes import CHANGES, Editor, Remedy
from ctxaudit.changes.cache.repeat import next_like
from ctxaudit.replay import Tokens, cost_of, dollars, priced, rebill, simulate
from ctxaudit.trace import Call


def _key(remedies: Sequence[Remedy]) -> str:
    return repr(sorted((remedy.change.name, repr(remedy.params)) for remedy in remedies))


class Pricer:
    """For the calls of one prompt. Prompts share no call, so their savings add up."""

    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self.calls, self._log = calls, log
        self._known: dict[str, int | None] = {}
        self._idle: set[str] = set()  # remedies that found nothing to edit

    @cached_property
    def _before(self) -> Sequence[Tokens] | Mapping[int, Tokens]:
        """Simulated without the other prompts, as the changed calls will be."""
        replay = self._log.replay
        if len(self.calls) == len(replay.simulated):
            return replay.simulated
        alone = zip(self.calls, simulate(self.calls, replay.catalog), strict=True)
        return {call.number: tokens for call, tokens in alone}

    def changed(self, remedies: Iterable[Remedy]) -> Sequence[Call]:
        editor, calls = Editor(self._log.catalog, self._log.trace.tokenizer), self.calls
        for remedy in sorted(remedies, key=lambda r: list(CHANGES).index(r.change.name)):
            calls = remedy.apply(calls, editor)
        return calls

    def saving(self, remedies: Sequence[Remedy]) -> int | None:
        """Negative where they cost more; None where a price is unknown."""
        remedies = [remedy for remedy in remedies if not remedy.change.free]
        if not remedies:
            return 0
        key = _key(remedies)
        if key not in self._known:
            self._known[key] = self._replay(remedies)
        return self._known[key]

    def promise(self, remedy: Remedy) -> int | None:
        """A finding's saving. It is unknown, not zero, where no edit can stand for the fix."""
        saved = self.saving([remedy])
        return None if saved is None or _key([remedy]) in self._idle else max(0, saved)

    def _replay(self, remedies: Sequence[Remedy]) -> int | None:
        replay = self._log.replay
        logged = replay.bill_of(self.calls).cost
        if logged is None:
            return None
        changed = self.changed(remedies)
        if len(changed) == len(self.calls) and all(map(operator.is_, changed, self.calls)):
            self._idle.add(_key(remedies))
            return 0
        after = priced(changed, rebill(changed, replay, self._before), replay.catalog).cost
        return None if after is None else logged - after

    def saving_when_repeated(self, remedy: Remedy) -> int | None:
        """One call shows no cache. This is what each later call like it would save."""
        catalog = self._log.catalog
        editor = Editor(catalog, self._log.trace.tokenizer)
        pair = [self.calls[0], next_like(self.calls[0], editor)]
        before, after = (
            cost_of(calls[-1], simulate(calls, catalog)[-1], catalog)
            for calls in (pair, remedy.apply(pair, editor))
        )
        return None if before is None or after is None else max(0, before - after)

    def combine(self, remedies: Iterable[Remedy], chosen: Sequence[Remedy] = ()) -> list[Remedy]:
        """Adds to `chosen` each remedy that still saves beside the others, the largest first."""
        best = list(chosen)
        for remedy in sorted(remedies, key=lambda remedy: -(self.saving([remedy]) or 0)):
            options = [best, [*best, remedy], [remedy]] if self.saving([remedy]) else [best]
            best = max(options, key=lambda option: self.saving(option) or 0)
        return best

    def total(self, findings: Sequence[Diagnosis]) -> tuple[int, int]:
        """What the safe remedies of warnings and errors save together, and what all of them do."""
        raised = [f for f in findings if f.severity != "info" and f.saving]
        safe = self.combine(f.remedy for f in raised if f.remedy and not f.risk)
        every = self.combine((f.remedy for f in raised if f.remedy and f.risk), safe)
        return self.saving(safe) or 0, self.saving(every) or 0


class Saving:
    """What the rule's own remedy saves."""

    def __init__(self, pricer: Pricer, remedy: Remedy, log: Log) -> None:
        self._pricer, self._remedy, self._log = pricer, remedy, log

    @cached_property
    def known(self) -> bool:
        """Whether the model has a price."""
        return self._pricer.saving([self._remedy]) is not None

    @cached_property
    def usd(self) -> float:
        """Dollars over the log. Negative where the remedy costs more."""
        saved = dollars(self._pricer.saving([self._remedy]))
        if saved is None:
            raise NotShown("a priced model")
        return saved

    @cached_property
    def share(self) -> float:
        """As a share of what this prompt's calls cost."""
        cost = dollars(self._log.replay.bill_of(self._pricer.calls).cost)
        return self.usd / cost if self.usd and cost else 0.0
