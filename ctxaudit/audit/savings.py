"""What a rule's remedy saves, as the rule sees it."""

from functools import cached_property

from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.changes import Remedy
from ctxaudit.engine import Pricer
from ctxaudit.replay import dollars
from ctxaudit.trace import Call


class Saving:
    """What the rule's own remedy saves."""

    def __init__(self, pricer: Pricer, remedy: Remedy, log: Log) -> None:
        self._pricer, self._remedy, self._log = pricer, remedy, log

    @cached_property
    def known(self) -> bool:
        """Whether at least half of the calls that the remedy changes have a price."""
        return self._pricer.is_priced(self._remedy)

    @cached_property
    def usd(self) -> float:
        """Dollars over the log. Negative where the remedy costs more."""
        saved = dollars(self._pricer.saving([self._remedy]))
        if saved is None:
            raise NotShown("a priced model")
        return saved

    @cached_property
    def share(self) -> float:
        """As a share of what this prompt's calls cost, or those of the part that is judged."""
        cost = dollars(self._log.replay.bill_of(self._pricer.calls_for([self._remedy])).cost)
        return self.usd / cost if self.usd and cost else 0.0


class Advice:
    """The rule's own remedy, as it was priced."""

    def __init__(self, pricer: Pricer, remedy: Remedy, call: Call) -> None:
        self._pricer, self._remedy, self._call = pricer, remedy, call

    @property
    def words(self) -> str:
        """How to make it, with its arguments, in the terms of the user's API."""
        return self._pricer.account(self._remedy)._replace(call=self._call).words

    @property
    def edits(self) -> bool:
        """Whether it finds anything to change in these calls."""
        return self._pricer.edits(self._remedy)
