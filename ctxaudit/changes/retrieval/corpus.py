"""Retrieving from a corpus in place of sending it whole."""

from collections.abc import Iterator, Sequence
from itertools import compress

from ctxaudit.analysis.retrieval.corpus import corpus_of, documents_in, questioned
from ctxaudit.changes.editor import Editor, in_groups
from ctxaudit.changes.side_calls import sized
from ctxaudit.layout.spans import replaced
from ctxaudit.trace import Block, Call, Chain, Kind, Part


def retrieve(calls: Sequence[Call], editor: Editor, tokens: int) -> list[Call]:
    """Send that many tokens retrieved for each question, in place of the documents it is about."""

    def without_documents(call: Call, link: Chain) -> Block:
        block, spans = link.block, documents_in(link.block)
        if not spans:
            return block
        bare = editor.reworded(call, block, replaced(block.text, spans, lambda _: ""))
        return bare._replace(layout=None)

    def retrieving(asking: list[Call]) -> Iterator[Call]:
        for call, bare in zip(asking, editor.revised(asking, without_documents), strict=True):
            found = Part(Kind.TEXT, "user", f"[Retrieved for {call.messages.asked.digest:x}]")
            size, asked = round(tokens / call.counted.scale), bare.messages.asked
            head = editor.chain([sized(editor, call, found, size)], asked)
            yield editor.edit(bare, messages=editor.spliced(bare.messages, asked, head))

    large = [call for call in calls if _size(call) > tokens]
    asking = set(map(id, compress(large, questioned(large))))
    return in_groups(calls, lambda call: id(call) in asking or None, retrieving)


def _size(call: Call) -> int:
    return sum(link.block.tokens_in(*documents_in(link.block)) for _, link in corpus_of(call))
