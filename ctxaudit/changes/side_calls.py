"""Text that a model would write, known only by its size, and the calls that pay for it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Block, Call, Kind, Options, Part, Reply

INSTRUCTION_TOKENS = 50


class Brief(NamedTuple):
    """What a model would be asked to write, where a replay has only a stand-in."""

    call: Call  # that needs it
    task: str
    source: str | Callable[[], Iterable[Block]]
    tokens: int
    model: str | None  # the one that the user named
    usual_model: str | None = None  # or else this one, or else the call's


class AuthoringEditor(Editor):
    """For `verify`, which has a model to ask. Its author turns a brief and a stand-in into text."""

    def __init__(self, log: Log, author: Callable[[Brief, str], str]) -> None:
        super().__init__(log.catalog, log.trace.tokenizer, log)
        self.author = author


def authored(editor: Editor, brief: Brief, stand_in: str) -> str:
    return editor.author(brief, stand_in) if isinstance(editor, AuthoringEditor) else stand_in


def sized(editor: Editor, call: Call, part: Part, tokens: int) -> Block:
    """The part's text should be unlike any other, since caches know a block by its text."""
    return editor.block(call, part)._replace(tokens=tokens)


def condensing(editor: Editor, call: Call, model: str | None, read: int, written: int) -> Call:
    """A call, made just before this one, that reads some of its tokens and writes fewer."""
    read, written = call.scaled(read), call.scaled(written)
    text = Part(Kind.TEXT, "user", f"[{read} tokens for call {call.number}]", opens=True)
    return Call(
        *(call.file, call.line, call.api, model or call.model, call.host),
        messages=editor.chain([sized(editor, call, text, INSTRUCTION_TOKENS + read)]),
        options=Options(tier=call.options.tier, region=call.options.region, explicit_cache=True),
        reply=Reply(tokens=written),
        time=call.time,
        session=f"{call.session}/{call.number}",
        prompt=call.prompt,
        left_out=call.left_out,
    )
