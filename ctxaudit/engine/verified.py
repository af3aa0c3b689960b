"""A risk that `verify` has measured, in place of one that is only declared."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ctxaudit.changes import CHANGES, Remedy

if TYPE_CHECKING:
    from ctxaudit.analysis.measured.file import SavedChange, SavedVerdict

VERIFIED, HARMFUL = "verified", "measured as harmful"
_NEUTRAL = "use-batch", "set-window"  # they leave a request as it is


def saved_changes(remedies: Iterable[Remedy]) -> tuple["SavedChange", ...]:
    """In one order, and with every argument, so that the same changes are always equal."""
    from ctxaudit.analysis.measured.file import SavedChange

    changes = {}
    for remedy in remedies:
        params = remedy.change.params
        given = {name: remedy.params.get(name, each.default) for name, each in params.items()}
        saved = SavedChange(change=remedy.change.name, params=given).model_dump_json()
        if remedy.change.name not in _NEUTRAL:
            changes[saved] = SavedChange.model_validate_json(saved)
    return tuple(changes[key] for key in sorted(changes))


def remedies_of(verdict: "SavedVerdict") -> list[Remedy]:
    """None of them, if the file names a change or an argument that this release lacks."""
    if all(
        c.change in CHANGES and c.params.keys() == CHANGES[c.change].params.keys()
        for c in verdict.changes
    ):
        return [Remedy(CHANGES[each.change], each.params) for each in verdict.changes]
    return []


def measured_risk(
    remedy: Remedy, risk: str | None, verdicts: Sequence["SavedVerdict"]
) -> str | None:
    """A verdict on several changes is quoted for one of them only if it is `safe`."""
    own = saved_changes([remedy])
    alone = [each for each in verdicts if each.changes == own]
    joint = [e for e in verdicts if e.verdict == "safe" and own and own[0] in e.changes]
    if not (found := next(iter(alone + joint), None)):
        return risk
    others = ", ".join(each.change for each in found.changes if each not in own)
    mean, low, high = map(signed_points, (found.mean, found.low, found.high))
    figures = f"on {found.calls:,} calls{f', with {others}' * bool(others)}"
    figures += f": {mean} points ({low} to {high})"
    figures += ", for valid JSON only" * (found.grader == "json")
    if risk and figures in risk:  # `fix` passes on a finding's risk
        return risk
    if found.verdict == "harmful":
        return f"{HARMFUL} {figures}"
    return risk and (
        f"{VERIFIED} {figures}" if found.verdict == "safe" else f"{risk} Inconclusive {figures}."
    )


def graver(first: str | None, second: str | None) -> str | None:
    """Of two prompts' risks. One prompt's evidence says nothing of the other."""

    def gravity(risk: str | None) -> int:
        return 0 if not risk else 1 if risk.startswith(VERIFIED) else 2 + risk.startswith(HARMFUL)

    return max(first, second, key=gravity)


def signed_points(share: float) -> str:
    return f"{100 * share:+.1f}" if round(share, 3) else "0.0"
