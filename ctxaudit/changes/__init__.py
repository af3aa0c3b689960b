"""Trace-to-trace rewrites. A finding's saving, a what-if and a fix are all made of these."""

from ctxaudit.changes import model
from ctxaudit.changes.budget import division, limits
from ctxaudit.changes.cache import hoist, lifetimes, markers, steady
from ctxaudit.changes.change import Change, Remedy
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history import binary, memory, repeats, summaries, trimming
from ctxaudit.changes.history.turns import Trimmer
from ctxaudit.changes.retrieval import chunks, corpus, wording
from ctxaudit.changes.tools import definitions, results

# In the order in which they combine: content first, then its order, then the cache.
_CHANGES: list[Change] = [
    # Where the calls go, which the other changes count and fit by
    Change("switch-model", model.switch, "Answers may differ.", writable=False),
    Change("use-batch", model.use_batch, "Answers may take a day.", writable=False),
    Change("set-window", model.set_window, writable=False),
    # Retrieval
    Change(
        "retrieve-from-corpus",
        corpus.retrieve,
        "A search can miss, and questions about the whole corpus get worse answers.",
        writable=False,
    ),
    Change("drop-duplicate-chunks", chunks.drop_duplicates, risks=chunks.near_risk),
    Change("top-chunks", chunks.top, "A dropped chunk may hold the answer."),
    Change("reorder-chunks", chunks.reorder, free=True),
    Change("trim-metadata", wording.trim_metadata, "Titles, dates and links are no longer seen."),
    Change("extract-sentences", wording.extract_sentences, "A dropped sentence may be needed."),
    Change("compact-chunks", wording.compact, "Details are lost or altered.", writable=False),
    # History and tool results
    Change("strip-binary", binary.strip, "The data is gone, unless it is sent again as a file."),
    Change("delegate-results", results.delegate, "Reports leave details out.", writable=False),
    Change("cap-results", results.cap, "The model no longer sees the middle of long results."),
    Change("clear-results", results.clear, "The agent may have to fetch an old result again."),
    Change("cap-memory", memory.cap, "Part of the memory is forgotten."),
    Change("history-selective", trimming.selective, "Older answers and questions are forgotten."),
    Change("history-summary", trimming.summary, "Summaries leave details out.", writable=False),
    Change("history-batch", trimming.batch, "Older turns are forgotten."),
    Change("history-window", trimming.window, "Older turns are forgotten."),
    Change("drop-repeats", repeats.drop),
    # Tools and limits
    Change("drop-unused-tools", definitions.drop_unused, "The model cannot call a dropped tool."),
    Change(
        "defer-tools", definitions.defer, "A rare request may need one of these tools, and miss it."
    ),
    Change("retrieval-floor", division.floor, "Older turns are forgotten."),
    Change("fit-chunks", division.fit, "A dropped chunk may hold the answer."),
    Change("make-room", division.make_room, "Older turns, or weak chunks, are lost."),
    Change("reserve-output", limits.reserve_output, free=True, may_need="make-room"),
    # Model and price
    Change("stay-under-price-step", limits.stay_under_price_step, "Older history is forgotten."),
    Change("cheaper-summaries", summaries.cheapen, "Summaries may be worse.", writable=False),
    # Cache
    Change("pin-settings", steady.pin_settings, risks=steady.pinning_risk),
    Change("move-instructions", steady.move_instructions),
    Change("stabilize-tools", steady.stabilize_tools, risks=steady.unifying_risk),
    Change("append-only", steady.append_only),
    Change("set-lifetime", lifetimes.set_lifetime),
    Change("place-markers", markers.place_markers),
    Change("hoist-fixed-text", hoist.hoist_fixed_text, risks=hoist.lifting_risk),
]
CHANGES = {change.name: change for change in _CHANGES}

__all__ = ["CHANGES", "Change", "Editor", "Remedy", "Trimmer"]
