"""Block-for-block edits that depend on the call, and joining a new start to a conversation."""

from collections.abc import Callable

from ctxaudit.changes.editor import Editor
from ctxaudit.trace import EMPTY, Block, Call, Chain

# Given a call and one link of its system text or messages, the block to send there.
Revise = Callable[[Call, Chain], Block]


class Splicer:
    """Revises chains, visiting a shared link once.

    Signed thinking stays, as it would in an application that had made the edit from the start.
    `fix` leaves alone a session whose signatures an edit would void.
    """

    def __init__(self, editor: Editor, revise: Revise = lambda _, link: link.block) -> None:
        self._editor, self._revise = editor, revise
        self._made: dict[tuple[Chain, Chain], dict[Chain, Chain]] = {}

    def edit(self, call: Call) -> Call:
        """The call with its system text and messages revised."""
        system, messages = self.spliced(call, call.system), self.spliced(call, call.messages)
        return self._editor.edit(call, system=system, messages=messages)

    def spliced(self, call: Call, chain: Chain, cut: Chain = EMPTY, head: Chain = EMPTY) -> Chain:
        """`head`, then what follows `cut` in the chain."""
        made = self._made.setdefault((cut, head), {cut: head})
        pending = []
        while chain not in made:
            pending.append(chain)
            chain = chain.parent
        done = made[chain]
        for link in reversed(pending):
            block = self._revise(call, link)
            is_intact = done is link.parent and block is link.block
            done = made[link] = link if is_intact else self._editor.chain([block], done)
        return done
