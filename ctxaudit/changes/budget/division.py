"""Dividing a window between retrieved text and history."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.changes.budget.limits import MARGIN, USUAL_REPLY, longest_replies, trimmed_to
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.history.turns import Trimmer
from ctxaudit.changes.retrieval.chunk_editor import ChunkEditor, placed
from ctxaudit.changes.retrieval.chunks import drop_old
from ctxaudit.trace import Call

Excess = Callable[[Call], int]  # the tokens that a call must lose


def fit(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Drop the weakest chunks until the input, the reply and a 5% margin fit the window."""
    return _fitted(calls, editor, partial(_excess, editor=editor))


def make_room(
    calls: Sequence[Call], editor: Editor, min_tokens: int = USUAL_REPLY, margin: float = MARGIN
) -> list[Call]:
    """Drop the oldest history, then the weakest chunks, until the reply has room.

    A call that would not fit even then stays as it is.
    """
    replies = longest_replies(calls)

    def most(call: Call) -> int | None:
        model, window = editor.catalog.of(call), editor.catalog.window(call)
        if not window or call.options.server_edits:
            return None
        reply = max(min_tokens, replies[call.model])
        return min(window - reply, model.max_input or window) - round(margin * window)

    def excess(call: Call) -> int:
        return call.input_tokens - (most(call) or call.input_tokens)

    smaller = _fitted(list(trimmed_to(calls, editor, most)), editor, excess)
    return [old if excess(new) > 0 else new for old, new in zip(calls, smaller, strict=True)]


def floor(
    calls: Sequence[Call], editor: Editor, tokens: int, share: float = 0, forget: bool = False
) -> list[Call]:
    """Keep that many tokens of the window for retrieval, and trim history to the rest.

    With `share`, history is also trimmed until retrieved text is that share of the input. With
    `forget`, the passages of earlier questions go first.
    """
    calls = drop_old(calls, editor) if forget else calls
    trimmer, changed = Trimmer(editor), []
    kept_from: dict[str, int] = {}  # by session: how many of its oldest turns are gone
    for call in _fitted(calls, editor, partial(_excess, editor=editor), tokens):
        retrieved, excess = call.zones.retrieved, _excess(call, editor)
        if share and retrieved:
            excess = max(excess, call.input_tokens - int(retrieved / share))
        shorter = call
        if excess > 0:
            # Cut half of what is left, too, so that the next calls share a prefix in the cache.
            shorter = trimmer.drop_turns(call, kept_from.get(call.session, 0))
            if call.input_tokens - shorter.input_tokens < excess:
                spare = (call.zones.history - excess) // 2
                shorter = trimmer.drop_tokens(call, excess + max(0, spare))
            kept_from[call.session] = call.messages.turns - shorter.messages.turns
            editor.note("trimmed")
        changed.append(shorter)
    return changed


def _excess(call: Call, editor: Editor) -> int:
    """Tokens over the window; none where that is unknown."""
    window = editor.catalog.window(call)
    limit = call.options.output_limit
    reserved = max(USUAL_REPLY, call.reply_tokens) if limit is None else limit
    return call.input_tokens + reserved + int(window * MARGIN) - window if window else 0


def _fitted(calls: Sequence[Call], editor: Editor, excess: Excess, least: int = 0) -> list[Call]:
    if all(excess(call) <= 0 for call in calls):
        return list(calls)
    retrievals = Retrievals(calls, editor.catalog.settings.reranker)
    fitters = {call.session: _Fitter(editor, excess, least) for call in calls}
    return [fitters[call.session].fitted(call, retrievals.of(call)) for call in calls]


class _Fitter:
    """For one session: later calls resend only the chunks that earlier ones kept."""

    def __init__(self, editor: Editor, excess: Excess, least: int) -> None:
        self._excess, self._least, self._chunks = excess, least, ChunkEditor(editor)
        self._counts: dict[Hashable, int] = {}

    def fitted(self, call: Call, retrievals: list[Retrieval]) -> Call:
        # A chunk's tokens are only its share of a block's, so count again after dropping.
        while (excess := self._excess(edited := self._chunks.edit(call))) > 0:
            if not (thinned := self._thin(retrievals, excess, call.counted.scale)):
                break
            for retrieval in thinned:
                self._chunks.plan(call, retrieval, placed(retrieval, sorted(self._kept(retrieval))))
        return edited

    def _kept(self, retrieval: Retrieval) -> list[int]:
        return retrieval.ranking[: self._counts.get(retrieval.key)]

    def _thin(self, retrievals: list[Retrieval], excess: float, scale: float) -> list[Retrieval]:
        """Takes from whichever retrieval has the most chunks left. Each keeps its best."""
        spare = scale * sum(r.chunks[p].tokens for r in retrievals for p in self._kept(r))
        spare, thinned = spare - self._least, []
        while retrievals and excess > 0:
            fullest = max(retrievals, key=lambda retrieval: len(self._kept(retrieval)))
            *rest, weakest = self._kept(fullest)
            tokens = scale * fullest.chunks[weakest].tokens
            if not rest or tokens > spare:
                break
            self._counts[fullest.key] = len(rest)
            thinned.append(fullest)
            spare, excess = spare - tokens, excess - tokens
        return list(dict.fromkeys(thinned))
