"""Which chunks are sent, and in what order."""

from collections.abc import Hashable, Sequence

from ctxaudit.analysis.retrieval.copies import Copies
from ctxaudit.analysis.retrieval.retrieval import Retrieval
from ctxaudit.analysis.retrieval.retrievals import Retrievals
from ctxaudit.analysis.retrieval.task import is_material
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.retrieval.chunk_editor import ChunkEditor, Placed, arranged, placed
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import EMPTY, Block, Call, Chain, Kind

_POINTER = "(Repeats a passage above.)"
_LEFT_OUT = "(Retrieved text left out.)"


def reorder(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Put the best chunk first, the second best last and the weakest in the middle."""

    def sandwich(call: Call, retrieval: Retrieval) -> list[Placed]:
        # Moving paragraphs might tear a chunk, or a document, apart.
        is_movable = retrieval.is_ranked and not retrieval.is_guess
        if not is_movable or retrieval.in_document_order or is_material(call, retrieval):
            return placed(retrieval)
        ranking = retrieval.ranking
        order = ranking[::2] + ranking[1::2][::-1]
        is_in_order = [retrieval.scores[position] for position in order] == retrieval.scores
        return placed(retrieval, None if is_in_order else order)

    return arranged(calls, editor, sandwich)


def top(calls: Sequence[Call], editor: Editor, count: int) -> list[Call]:
    """Send only the best chunks of each retrieval."""

    def best(_: Call, retrieval: Retrieval) -> list[Placed]:
        return placed(retrieval, sorted(retrieval.ranking[: max(1, count)]))

    return arranged(calls, editor, best)


def drop_duplicates(calls: Sequence[Call], editor: Editor, near: bool = False) -> list[Call]:
    """Drop each chunk that the prompt already holds word for word, or with `near`, nearly."""
    retrievals, copies = Retrievals(calls, editor.catalog.settings.reranker), Copies(calls)
    # A copy goes only if its original is there in every call: history may be trimmed later.
    repeated: dict[Hashable, tuple[Call, Retrieval, set[int]]] = {}
    for call in calls:
        system = call.system if call.system.tally.retrieved else EMPTY
        for retrieval in retrievals.with_history(call):
            found = copies.among(retrieval, system, near)
            if found and is_material(call, retrieval):
                found = set()
            repeated.setdefault(retrieval.key, (call, retrieval, found))[2].intersection_update(
                found
            )
    chunk_editor = ChunkEditor(editor)
    for call, retrieval, positions in repeated.values():
        if positions:
            chunks = placed(retrieval)
            kept = [chunk for position, chunk in enumerate(chunks) if position not in positions]
            pointer = Placed(chunks[0].sent, chunks[0].piece._replace(body=_POINTER))
            chunk_editor.plan(call, retrieval, kept or [pointer])
    return list(map(chunk_editor.edit, calls))


def drop_old(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Store each question without the passages that were retrieved for it."""

    def bare(link: Chain) -> Block | None:
        block = link.block
        if not (block.layout and block.layout.retrieved) or link.is_result:
            return block
        text = replaced(block.text, block.layout.retrieved, lambda _: "")
        if block.kind is Kind.TEXT and (text.strip() or block.opens):
            return editor.reworded(call, block, text if text.strip() else _LEFT_OUT)
        return None

    prune, changed = editor.pruner(bare), []
    for call in calls:
        earlier = call.messages.turn
        messages = editor.spliced(call.messages, earlier, prune(earlier))
        changed.append(editor.edit(call, messages=messages))
    return changed
