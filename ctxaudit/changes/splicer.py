"""Edits to a conversation that leave its request valid."""

from collections.abc import Callable

from ctxaudit.changes.editor import Editor
from ctxaudit.trace import EMPTY, Block, Call, Chain

# Given a call and one link of its system text or messages, the block to send there.
Revise = Callable[[Call, Chain], Block]


class Splicer:
    """Revises messages, visiting a shared link once.

    Where a model binds its thinking to what precedes it, signed thinking after an edit is dropped.
    """

    def __init__(self, editor: Editor, revise: Revise = lambda _, link: link.block) -> None:
        self._editor, self._revise = editor, revise
        self._made: dict[tuple[Chain, Chain, bool, bool], dict[Chain, Chain]] = {}

    def edit(self, call: Call, *, tools: Chain | None = None) -> Call:
        """The call with its system text and messages revised, and with other tools if given."""
        system = self.spliced(call, call.system)
        moved = tools not in (None, call.tools) or system is not call.system
        messages = self.spliced(call, call.messages, moved=moved)
        return self._editor.edit(call, tools=tools, system=system, messages=messages)

    def spliced(
        self,
        call: Call,
        chain: Chain,
        cut: Chain = EMPTY,
        head: Chain = EMPTY,
        *,
        moved: bool = False,
    ) -> Chain:
        """`head`, then what follows `cut` in the chain. `moved` tells of an edit before both."""
        binds = self._editor.catalog.of(call).binds_thinking
        made = self._made.setdefault((cut, head, binds, binds and moved), {cut: head})
        pending = []
        while chain not in made:
            pending.append(chain)
            chain = chain.parent
        done = made[chain]
        for link in reversed(pending):
            block, intact = self._revise(call, link), done is link.parent
            if binds and block.signed and (moved or not intact):
                pass
            elif intact and block is link.block:
                done = link
            else:
                done = self._appended(call, done, block)
            made[link] = done
        return done

    def _appended(self, call: Call, done: Chain, block: Block) -> Chain:
        replying = done and done.block.role == "assistant"
        if block.role == "assistant" and not (block.opens or replying):  # its thinking is gone
            block = self._editor.block(call, block.part._replace(opens=True))
        return self._editor.chain([block], done)
