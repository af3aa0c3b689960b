"""Retrieving from a corpus in place of sending it whole."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from ctxaudit.analysis.retrieval.corpus import corpus_of, documents_in, questioned
from ctxaudit.changes.editor import Editor
from ctxaudit.changes.side_calls import sized
from ctxaudit.changes.splicer import Splicer
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain, Kind, Part


def retrieve(calls: Sequence[Call], editor: Editor, tokens: int) -> list[Call]:
    """Send that many tokens retrieved for each question, in place of the documents it is about."""
    emptied: dict[Block, Block] = {}

    def without_documents(call: Call, link: Chain) -> Block:
        block = link.block
        if block not in emptied and (spans := documents_in(block)):
            part = block.part._replace(text=replaced(block.text, spans, lambda _: ""))
            emptied[block] = replace(editor.block(call, part), layout=None)
        return emptied.get(block, block)

    large = [call for call in calls if _size(call) > tokens]
    asking = set(map(id, compress(large, questioned(large))))
    splicer, changed = Splicer(editor, without_documents), []
    for call in calls:
        if id(call) not in asking:
            changed.append(call)
            continue
        bare = splicer.edit(call)
        messages, asked = bare.messages, bare.messages.asked
        found = Part(Kind.TEXT, "user", f"[Retrieved for {call.messages.asked.digest:x}]")
        head = editor.chain([sized(editor, call, found, round(tokens / call.counted.scale))], asked)
        rest = (link.block for link in messages.since(asked.depth))
        changed.append(editor.edit(bare, messages=editor.chain(rest, head)))
    return changed


def _size(call: Call) -> int:
    return sum(link.block.tokens_in(*documents_in(link.block)) for _, link in corpus_of(call))
