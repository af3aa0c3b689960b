"""A set of changes, and making them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ctxaudit.changes import CHANGES, Editor, Remedy
from ctxaudit.replay import simulated_bill
from ctxaudit.trace import Call, Gap, by_prompt

# All that can be done to a call whose prompt is not in the log.
REPRICINGS = "switch-model", "use-batch", "set-window"


@dataclass(frozen=True, eq=False)
class Edit:
    label: str  # as the user would ask for it
    remedy: Remedy
    optional: bool = False  # made only in the prompts whose bill it lowers

    @property
    def name(self) -> str:
        return self.remedy.change.name


def edit(label: str, change: str, **params: Any) -> Edit:
    given = {name: value for name, value in params.items() if value is not None}
    return Edit(label, Remedy(CHANGES[change], given))


@dataclass(frozen=True)
class Variant:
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


class Effect(NamedTuple):
    """What one edit did."""

    changed: int = 0  # calls
    added: int = 0  # calls
    removed: int = 0  # input tokens, from the calls that were there


class Changed(NamedTuple):
    calls: Sequence[Call]  # in order; an added call comes just before the one that it serves
    effects: dict[Edit, Effect]  # in the order of making; without optional edits that never paid


def apply(variant: Variant, calls: Sequence[Call], editor: Editor) -> Changed:
    if not variant.edits:
        return Changed(calls, {})
    edits = sorted(variant.edits, key=_order)
    effects: dict[Edit, list[Effect]] = defaultdict(list)
    placed: list[tuple[int, Call]] = []
    for is_blind in False, True:
        members = (call for call in calls if (Gap.PROMPT in call.gaps) is is_blind)
        allowed = [each for each in edits if each.name in REPRICINGS or not is_blind]
        for group in by_prompt(members).values():
            placed += _with_places(_edited(group, allowed, editor, effects))
    placed.sort(key=lambda pair: pair[0])
    totals = {
        each: Effect(*map(sum, zip(*effects[each], strict=True)))
        for each in edits
        if effects[each] or not each.optional
    }
    return Changed([call for _, call in placed], totals)


def _order(each: Edit) -> tuple[bool, int]:
    """The lifetime comes last, so that it holds for the markers that other changes place."""
    return each.name == "set-lifetime", list(CHANGES).index(each.name)


def _edited(
    calls: list[Call], edits: Sequence[Edit], editor: Editor, effects: dict[Edit, list[Effect]]
) -> list[Call]:
    expense = None
    for each in edits:
        changed = each.remedy.apply(calls, editor)
        effect = _effect(calls, changed)
        if not effect.changed:
            continue
        if each.optional:
            expense = expense or _expense(calls, editor)
            if (lower := _expense(changed, editor)) >= expense:
                continue
        expense = lower if each.optional else None
        calls = changed
        effects[each].append(effect)
    return calls


def _expense(calls: Sequence[Call], editor: Editor) -> tuple[int, int]:
    """Where there is no price, the tokens that miss the cache decide."""
    bill = simulated_bill(calls, editor.catalog)
    return bill.cost or 0, bill.input - bill.read if bill.unpriced else 0


def _effect(before: Sequence[Call], after: Sequence[Call]) -> Effect:
    old, new = ([call for call in calls if call.number >= 0] for calls in (before, after))
    differing = [(a, b) for a, b in zip(old, new, strict=True) if a is not b and a != b]
    removed = sum(a.input_tokens - b.input_tokens for a, b in differing if not a.rejected)
    return Effect(len(differing), len(after) - len(before), removed)


def _with_places(calls: Sequence[Call]) -> list[tuple[int, Call]]:
    placed, place = [], max(call.number for call in calls)
    for call in reversed(calls):
        place = call.number if call.number >= 0 else place
        placed.append((place, call))
    return placed[::-1]
