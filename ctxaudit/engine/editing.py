"""Makes edits, prompt by prompt, and notes what each did."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from ctxaudit.changes import Account, Editor
from ctxaudit.engine.variant import REPRICINGS, Edit
from ctxaudit.engine.verified import graver
from ctxaudit.replay import simulated_bill
from ctxaudit.trace import Call, Gap, by_prompt, grouped


class Effect(NamedTuple):
    """What one edit did."""

    changed: int = 0  # calls, those that are no longer made included
    added: int = 0  # calls
    removed: int = 0  # input tokens, from the calls that were there
    risk: str | None = None
    account: Account | None = None  # of the first calls that it changed

    def plus(self, other: "Effect") -> "Effect":
        changed, added, removed = map(int.__add__, self[:3], other[:3])
        risk, account = graver(self.risk, other.risk), self.account or other.account
        return Effect(changed, added, removed, risk, account)


class Changed(NamedTuple):
    calls: Sequence[Call]  # in order; an added call comes just before the one that it serves
    effects: dict[Edit, Effect]  # in the order of making; without optional edits that never paid


def apply(edits: Iterable[Edit], calls: Sequence[Call], editor: Editor) -> Changed:
    edits = sorted(edits, key=attrgetter("order"))
    if not edits:
        return Changed(calls, {})
    effects, groups = dict.fromkeys(edits, Effect()), []
    for_prompt = grouped(edits, attrgetter("prompt"))
    for prompt, family in by_prompt(calls).items():
        own = [*for_prompt.get(None, ()), *for_prompt.get(prompt, ())]
        own.sort(key=attrgetter("order"))
        for is_blind, group in grouped(family, lambda call: Gap.PROMPT in call.gaps).items():
            allowed = [each for each in own if each.name in REPRICINGS or not is_blind]
            groups.append(_edited(group, allowed, editor, effects))
    made = {each: effect for each, effect in effects.items() if effect.changed or not each.optional}
    return Changed(in_order(groups), made)


def in_order(groups: Sequence[Sequence[Call]]) -> Sequence[Call]:
    """Merges lists that are each in order."""
    groups = [group for group in groups if group]
    if len(groups) == 1:
        return groups[0]
    placed, place = [], 0
    for group in groups:
        for call in reversed(group):
            place = call.number if call.number >= 0 else place
            placed.append((place, call))
    placed.reverse()
    return [call for _, call in sorted(placed, key=lambda pair: pair[0])]


def _edited(
    calls: Sequence[Call], edits: Sequence[Edit], editor: Editor, effects: dict[Edit, Effect]
) -> Sequence[Call]:
    expense = None
    for each in edits:
        given, others = calls, list[Call]()
        if each.numbers is not None:
            given = [call for call in calls if call.number in each.numbers]
            others = [call for call in calls if call.number not in each.numbers]
        if not given:
            continue
        changed, account = each.remedy.make(given, editor)
        if kept := each.kept and {c.number: c for c in given if c.number in each.kept}:
            changed = [kept.get(call.number, call) for call in changed]
        effect = _effect(given, changed)
        if not effect.changed:
            continue
        risk, edited = each.risk(account, given, editor.log), in_order([changed, others])
        if each.optional:
            expense = expense or _expense(calls, editor)
            if risk or (lower := _expense(edited, editor)) >= expense:
                continue
        calls, expense = edited, lower if each.optional else None
        effects[each] = effects[each].plus(effect._replace(risk=risk, account=account))
    return calls


def _expense(calls: Sequence[Call], editor: Editor) -> tuple[int, int]:
    """Where there is no price, the tokens that miss the cache decide."""
    bill = simulated_bill(calls, editor.catalog)
    return bill.cost or 0, bill.input - bill.read if bill.unpriced else 0


def _effect(before: Sequence[Call], after: Sequence[Call]) -> Effect:
    now = {call.number: call for call in after if call.number >= 0}
    changed = removed = 0
    for old in before:
        if (
            old.number >= 0
            and not old.left_out
            and (new := now.get(old.number)) is not old
            and new != old
        ):
            changed += 1
            removed += 0 if old.rejected else old.input_tokens - (new.input_tokens if new else 0)
    added = [sum(not c.left_out for c in calls if c.number < 0) for calls in (before, after)]
    return Effect(changed, added[1] - added[0], removed)
