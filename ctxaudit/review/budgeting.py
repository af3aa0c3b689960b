"""Works out each prompt's budget."""

from collections.abc import Iterator, Sequence

from ctxaudit.analysis.log import Log
from ctxaudit.excerpts import clean
from ctxaudit.replay import dollars
from ctxaudit.review.budget import SESSION_CALLS, FileShare, PromptBudget, SlotBudget
from ctxaudit.review.draft import Draft
from ctxaudit.review.requests import value_of
from ctxaudit.review.slots import PromptSlot
from ctxaudit.tokens import counter_for
from ctxaudit.trace import Call
from ctxaudit.trace.trace import grouped


def budgets(drafts: Sequence[Draft], log: Log, shown: dict[str, str]) -> Iterator[PromptBudget]:
    """The largest first. `shown` has each file's name in reports."""
    sent = [(d, log.reported[d.id][0]) for d in drafts if d.messages or d.tools or d.left_out]
    for draft, call in sorted(sent, key=lambda pair: (-pair[1].input_tokens, pair[0].id)):
        yield _budget(draft, call, log, shown)


def _budget(draft: Draft, call: Call, log: Log, shown: dict[str, str]) -> PromptBudget:
    model, window = log.catalog.of(call), log.catalog.window(call)
    count = counter_for(model, call.api, log.trace.tokenizer).text
    slots = grouped(draft.slots, lambda slot: (slot.name, slot.at)).values()  # a loop repeats one
    fixed = call.input_tokens - sum(count(value_of(slot)) for slot in draft.slots)
    texts: dict[str, list[str]] = {}
    behind: list[str] = []  # from the first slot that changes
    for each in draft.fragments:
        if not isinstance(each, PromptSlot):
            texts.setdefault(each.at.file, []).append(each.text)
        if behind or (isinstance(each, PromptSlot) and each.provenance.filler.changes):
            behind.append(value_of(each) if isinstance(each, PromptSlot) else each.text)
    cacheable = call.input_tokens - (count("".join(behind)) + call.counted.tail if behind else 0)
    shares = (FileShare(clean(shown[file]), count("".join(text))) for file, text in texts.items())
    return PromptBudget(
        prompt=clean(draft.id),
        kind=draft.kind,
        file=clean(call.file),
        line=call.line,
        model=clean(call.model),
        input_tokens=call.input_tokens,
        fixed_tokens=max(0, fixed),
        tool_tokens=call.zones.tools,
        cacheable_tokens=cacheable if model.cache and cacheable >= model.cache.minimum else 0,
        slots=tuple(
            SlotBudget(
                clean(slot.name),
                clean(shown[slot.at.file]),
                slot.at.line,
                slot.provenance.filler.value,
                slot.provenance.filler.changes,
                slot.provenance.by_name,
                None
                if slot.text is None
                else sum(count(each.text or "") for each in (slot, *again)),
            )
            for slot, *again in slots
        ),
        files=tuple(sorted(shares, key=lambda share: -share.tokens)),
        not_counted=tuple(map(clean, draft.left_out)),
        window=window,
        room=window and max(0, window - call.input_tokens),
        output_limit=draft.limit,
        session_cost_usd=_session_cost(call, log) if draft.kind == "instructions" else None,
    )


def _session_cost(call: Call, log: Log) -> float | None:
    """The first call finds the cache cold."""
    first, later = (log.replay.costs[each.number] for each in (log.prompts[call.prompt][0], call))
    return None if first is None or later is None else dollars(first + (SESSION_CALLS - 1) * later)
