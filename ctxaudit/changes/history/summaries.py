"""Having a cheaper model write the summaries."""

from collections.abc import Sequence

from ctxaudit.analysis.history.summaries import condenses, on_cheaper_model
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Call


def cheapen(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Have the vendor's small model write the summaries of conversations."""
    return [on_cheaper_model(call, editor.catalog) if condenses(call) else call for call in calls]
