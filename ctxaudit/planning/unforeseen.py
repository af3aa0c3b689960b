"""What a change of model alters that no replay can foresee."""

from collections.abc import Iterator

from ctxaudit.engine import Evaluation
from ctxaudit.trace import Call, Kind


def unforeseen(before: Evaluation, after: Evaluation) -> Iterator[str]:
    name, catalog = after.variant.model, after.catalog
    if not name:
        return
    new = catalog.model(name)
    moved = [c for c in before.calls if not c.rejected and catalog.of(c).name != new.name]
    if not moved:
        return
    if reasoning := sum(call.usage.reasoning or 0 for call in moved if call.usage):
        share = f"{reasoning / max(reasoning, before.bill.output):.0%} of the output is reasoning"
        if new.reasons:
            yield f"{share}. {name} is priced as reasoning as much, and may do far more or less."
        else:
            yield f"{share}, which {name} does not do. It is left out, and answers may suffer."
    elif new.reasons:
        yield (
            f"{name} can reason, which is billed as output. The log shows none, so none is priced."
            + _break_even(before, after, len(moved))
        )
    if new.max_output and (cut := sum(_written(call) > new.max_output for call in moved)):
        yield f"Replies longer than the {new.max_output:,} tokens that {name} can write: {cut:,}."
    if bound := sum(catalog.of(c).vendor != new.vendor and _needs_vendor(c) for c in moved):
        yield (
            f"Calls with their vendor's own tools, files or stored history: {bound:,}."
            f" {name} may lack those, or bill them otherwise."
        )


def _break_even(before: Evaluation, after: Evaluation, calls: int) -> str:
    saving, rates = after.saving_over(before), after.catalog.rates(after.own_calls[-1], 0)
    if not (saving and saving > 0 and rates and rates.output):
        return ""
    return f" The saving is gone at {saving // (calls * rates.output):,} reasoning tokens a call."


def _needs_vendor(call: Call) -> bool:
    is_stored = call.continues or call.options.server_state or call.messages.tally.unseen
    has_own_tools = call.tools.tally.unseen and any(b.kind is Kind.BUILTIN_TOOL for b in call.tools)
    return bool(is_stored or has_own_tools)


def _written(call: Call) -> int:
    return call.reply_tokens - (call.usage.reasoning or 0 if call.usage else 0)
