"""What to evaluate: remedies, and the calls to make them in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ctxaudit.analysis.log import Log
from ctxaudit.analysis.measured.lookup import verdicts_for
from ctxaudit.changes import CHANGES, Account, Remedy
from ctxaudit.engine.verified import measured_risk
from ctxaudit.trace import Call

# All that can be done to a call whose prompt is not in the log.
REPRICINGS = "switch-model", "use-batch", "set-window"


@dataclass(frozen=True, eq=False)
class Edit:
    """A remedy, and where it is made."""

    label: str  # the option or the rule that asks for it
    remedy: Remedy
    prompt: str | None = None  # None for every prompt
    numbers: frozenset[int] | None = None  # of the calls that it is given; None for all
    kept: frozenset[int] = frozenset()  # of the calls that stay as they are, whatever it makes
    optional: bool = False  # made only in the prompts where it is safe and lowers the bill
    stage: int = 0  # an edit mends what those of the earlier stages leave
    warning: str | None = None  # a risk that a user's rule adds to the change's own

    @property
    def name(self) -> str:
        return self.remedy.change.name

    @property
    def order(self) -> tuple[int, bool, int]:
        """The lifetime comes last, so that it holds for the markers that other changes place."""
        return self.stage, self.name == "set-lifetime", list(CHANGES).index(self.name)

    def risk(self, account: Account, calls: Sequence[Call], log: Log | None) -> str | None:
        """As declared or, where `verify` has measured it on such calls, as measured."""
        declared = self.warning or account.risk
        verdicts = verdicts_for(calls, log) if log else ()
        return measured_risk(self.remedy, declared, verdicts) if verdicts else declared


def edit(label: str, change: str, **params: Any) -> Edit:
    given = {name: value for name, value in params.items() if value is not None}
    return Edit(label, Remedy(CHANGES[change], given))


@dataclass(frozen=True)
class Variant:
    """The traffic with some edits. With none, it is the traffic as it is."""

    edits: tuple[Edit, ...] = ()
    caching: bool = True

    def plus(self, *edits: Edit) -> "Variant":
        return replace(self, edits=(*self.edits, *edits))

    def without(self, edits: Iterable[Edit]) -> "Variant":
        dropped = set(edits)
        return replace(self, edits=tuple(each for each in self.edits if each not in dropped))

    def has(self, *prefixes: str) -> bool:
        """Whether the name of one of its changes starts so."""
        return any(each.name.startswith(prefixes) for each in self.edits)

    @property
    def model(self) -> str | None:
        return next(self._given("switch-model", "model"), None)

    @property
    def window(self) -> int | None:
        return next(self._given("set-window", "tokens"), None)

    def _given(self, change: str, parameter: str) -> Iterator[Any]:
        return (each.remedy.params[parameter] for each in self.edits if each.name == change)
