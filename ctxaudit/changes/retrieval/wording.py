"""Saying the same chunks in fewer tokens."""

import json
from collections.abc import Sequence

from ctxaudit.analysis.retrieval.lexical import searchable, terms
from ctxaudit.analysis.retrieval.question import question_of
from ctxaudit.analysis.retrieval.retrieval import ChunkText, Retrieval
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.retrieval.chunk_editor import Placed, arranged, placed
from ctxaudit.changes.side_calls import AuthoringEditor, Brief, authored, condensing
from ctxaudit.layout import Style
from ctxaudit.layout.patterns import lazy
from ctxaudit.layout.styles.json_lists import escaped
from ctxaudit.trace import Call

# Tokens before to tokens after, where the user gives no ratio.
RATIOS = {"extractive": 2.0, "abstractive": 4.0, "map-reduce": 4.0}
_TASKS = dict.fromkeys(RATIOS, "Summarize this passage.")
_TASKS["extractive"] = "Copy out the sentences of this passage that matter most, word for word."
_MERGE = "Merge these summaries into one."
_SENTENCE_END = lazy(r"(?<=[.!?\n\u3002\uff01\uff1f])(?:(?<![.!?])|(?=\s))(?=\s*\S)")
_LONGEST_LABEL = 20  # characters
_TAG = lazy(r"<([\w-]+)")
_NUMBERED = lazy(r"[^\d\n]{0,20}\d+(?:\]+|:)")


def trim_metadata(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Cut each chunk's header down to a short label to cite it by."""

    def trimmed(_: Call, retrieval: Retrieval) -> list[Placed]:
        chunks = []
        for number, (sent, piece) in enumerate(placed(retrieval), 1):
            label = sent.chunk.label or ""
            label = label if 0 < len(label) <= _LONGEST_LABEL else str(number)
            bare = _labelled(piece, label, retrieval.style)
            is_shorter = len(bare.header + bare.footer) < len(piece.header + piece.footer)
            unscored = sent._replace(chunk=sent.chunk._replace(label=label, score=None))
            chunks.append(Placed(unscored, bare) if is_shorter else Placed(sent, piece))
        return chunks

    return arranged(calls, editor, trimmed)


def _labelled(piece: ChunkText, label: str, style: str) -> ChunkText:
    if style == Style.ROWS or '\\"' in piece.header:  # a shorter header would not fit the form
        return piece
    if style == Style.JSON and piece.header.startswith("{"):
        return ChunkText(f'{{"source":{json.dumps(label)},"text":"', piece.body, '"}')
    if style == Style.JSON:  # inside one string, where a header of its own can be told
        header = escaped(f"[Source {label}]\n" if label.isdigit() else f"[Source: {label}]\n")
        return ChunkText(header, piece.body, "") if piece.header.startswith(("[", "<")) else piece
    if style == Style.REPR and not piece.header.startswith("Document("):
        return piece
    if style == Style.REPR:
        quote = piece.header[-1]
        header = f"Document(metadata={{'source': {label!r}}}, page_content={quote}"
        return ChunkText(header, piece.body, f"{quote})")
    if style == Style.TAGS and (tag := _TAG.match(piece.header)):
        return ChunkText(f'<{tag[1]} id="{label}">', piece.body, f"</{tag[1]}>")
    if not label.isdigit():
        return ChunkText(f"[Source: {label}]\n", piece.body, "")
    numbered = _NUMBERED.match(piece.header)
    return ChunkText(f"{numbered[0] if numbered else f'[Source {label}]'}\n", piece.body, "")


def extract_sentences(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Keep only the sentences of each chunk that share a key term with the question."""

    def extracted(call: Call, retrieval: Retrieval) -> list[Placed]:
        wanted, bodies = _wanted(call, retrieval), []
        for body in retrieval.bodies():
            sentences = _SENTENCE_END.split(body)
            kept = [s for s in sentences if any(map(searchable(s).__contains__, wanted))]
            # A chunk was retrieved for a reason, even one that shares no word.
            bodies.append("".join(kept).strip() or body)
        return _reworded(retrieval, bodies)

    return arranged(calls, editor, extracted)


def compact(
    calls: Sequence[Call],
    editor: Editor,
    method: str,
    ratio: float | None = None,
    model: str | None = None,
) -> list[Call]:
    """Have a model shorten the chunks first: extractive, abstractive or map-reduce.

    It takes a call for each chunk, and map-reduce one more to merge what they wrote.
    """
    if method not in RATIOS:
        raise ValueError(f"method must be one of {', '.join(RATIOS)}")
    shrink, added = max(1.0, ratio or RATIOS[method]), dict[int, list[Call]]()
    editor.note("ratio", shrink)

    def compacted(call: Call, retrieval: Retrieval) -> list[Placed]:
        if shrink == 1:
            return placed(retrieval)
        count, bodies = editor.counter(call).text, retrieval.bodies()
        # A chunk's opening stands in for what the model would write.
        shorter = [body[: max(1, round(len(body) / shrink))] for body in bodies]
        jobs = list(zip(map(count, bodies), map(count, shorter), strict=True))
        if method == "map-reduce":
            jobs.append((sum(written for _, written in jobs),) * 2)
        writer = model or editor.catalog.of(call).cheaper
        if not call.rejected:
            added.setdefault(id(call), []).extend(
                condensing(editor, call, writer, read, written) for read, written in jobs
            )
        if not isinstance(editor, AuthoringEditor):
            return _reworded(retrieval, shorter)
        asked = f" Keep what bears on this: {q.text}" if (q := question_of(call)) else ""

        def write(task: str, source: str, stand_in: str) -> str:
            brief = Brief(call, task + asked, source, count(stand_in), model, writer)
            return authored(editor, brief, stand_in)

        texts = [write(_TASKS[method], *each) for each in zip(bodies, shorter, strict=True)]
        if method != "map-reduce":
            return _reworded(retrieval, texts)
        merged = write(_MERGE, "\n\n".join(texts), " ".join(shorter))
        return _reworded(retrieval, [merged] * len(texts))[:1]

    changed = zip(calls, arranged(calls, editor, compacted), strict=True)
    return [each for call, shorter in changed for each in (*added.get(id(call), ()), shorter)]


def _wanted(call: Call, retrieval: Retrieval) -> list[bytes]:
    """The question's terms; none for chunks that were not retrieved for it."""
    question = question_of(call)
    is_earlier = (
        retrieval.section == "messages" and retrieval.chunks[0].link.turns < call.messages.turns
    )
    return terms(question.text) if question and not (retrieval.is_reused or is_earlier) else []


def _reworded(retrieval: Retrieval, bodies: list[str]) -> list[Placed]:
    chunks = []
    for (sent, piece), old, new in zip(placed(retrieval), retrieval.bodies(), bodies, strict=True):
        body = escaped(new) if retrieval.style == Style.JSON else new
        is_quoted = retrieval.style == Style.ROWS and old.startswith(("'", '"'))  # as in YAML
        chunks.append(Placed(sent, piece if new == old or is_quoted else piece._replace(body=body)))
    return chunks
