"""Text that is already in the prompt: whole blocks, and passages of a system prompt."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

from ctxaudit.changes.editor import Editor
from ctxaudit.changes.splicer import Splicer
from ctxaudit.trace import Block, Call, Chain, Kind, Span, digest, folding

MIN_TOKENS = 150  # a shorter text is a status or a deliberate reminder
_SENT = Kind.TEXT, Kind.TOOL_RESULT, Kind.DOCUMENT
_PARAGRAPH = re.compile(r"\S.*(?:\n.+)*")


class Copy(NamedTuple):
    link: Chain
    original: Chain
    spans: Sequence[Span] = ()  # where a block repeats itself; none for a copy of a whole block


class Seen(NamedTuple):
    """What a chain holds. Chains that grow from one another share one `texts`."""

    texts: dict[int, tuple[int, Chain]]  # by digest: its position, and where it first came
    known: int = 0  # how many of those are this chain's
    copied: int = 0  # tokens
    latest: Copy | None = None

    def find(self, text: int) -> Chain | None:
        position, link = self.texts.get(text, (self.known, None))
        return link if position < self.known else None


class Repeats:
    """Finds copies, visiting a shared link once."""

    def __init__(self) -> None:
        self.seen = folding(_seeing, Seen({}))

    def of_system(self, call: Call) -> list[Copy]:
        """The first copy of each system block among the messages."""
        system, messages = self.seen(call.system), self.seen(call.messages)
        texts = islice(system.texts.items(), system.known)
        pairs = ((messages.find(text), link) for text, (_, link) in texts)
        return [Copy(copy, link) for copy, link in pairs if copy and copy.digest != link.digest]


def _seeing(seen: Seen, link: Chain) -> Seen:
    block = link.block
    if block.tokens < MIN_TOKENS or block.kind not in _SENT or block.role == "assistant":
        return seen
    text = digest(block.text)
    if original := seen.find(text):
        return seen._replace(copied=seen.copied + block.tokens, latest=Copy(link, original))
    if spans := _repeated_passages(block):
        copied = seen.copied + block.tokens_in(*spans)
        seen = seen._replace(copied=copied, latest=Copy(link, link, spans))
    texts, known = seen.texts, seen.known
    position, twin = texts.get(text, (None, link))
    # A chain that differs by a cache marker alone keeps sharing; any other branch takes a copy.
    if not known or (len(texts) > known and (position, twin.digest) != (known, link.digest)):
        texts = dict(islice(texts.items(), known))
    texts.setdefault(text, (known, link))
    return seen._replace(texts=texts, known=known + 1)


def _repeated_passages(block: Block) -> list[Span]:
    """Only in instructions: elsewhere, two versions of one text may be there to be compared."""
    if block.role != "system" or (block.layout and block.layout.retrieved):
        return []
    first: dict[str, int] = {}

    def is_copy(paragraph: re.Match[str]) -> bool:
        return first.setdefault(paragraph[0], paragraph.start()) < paragraph.start()

    runs = (
        list(run) for copied, run in groupby(_PARAGRAPH.finditer(block.text), is_copy) if copied
    )
    spans = (Span(run[0].start(), run[-1].end()) for run in runs)
    return [span for span in spans if block.tokens_in(span) >= MIN_TOKENS]


def drop(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Send a text once, and point to it in place of each later copy."""
    repeats = Repeats()

    @cache
    def splicer(of_system: frozenset[int]) -> Splicer:
        def once(call: Call, link: Chain) -> Block:
            latest = repeats.seen(link).latest
            if link.digest in of_system:
                text = "[Repeats the system prompt.]"
            elif latest and latest.link is link:
                text = _with_pointers(latest)
            else:
                return link.block
            return editor.block(call, link.block.part._replace(text=text))

        return Splicer(editor, once)

    return [
        splicer(frozenset(copy.link.digest for copy in repeats.of_system(call))).edit(call)
        for call in calls
    ]


def _with_pointers(copy: Copy) -> str:
    original, text = copy.original.block, copy.link.block.text
    if original.role == "tool" and original.ref:
        return f"[Identical to the result of tool call {original.ref} above.]"
    for start, end in reversed(copy.spans or [Span(0, len(text))]):
        pointer = f'[Repeats the text above that begins "{text[start : start + 60]}".]'
        text = text[:start] + pointer + text[end:]
    return text
