"""Tool results without their call, and tool calls without their result."""

from ctxaudit.trace import Block, Call, Chain, Gap, Kind, folding
from ctxaudit.trace.frozen import Frozen


class _Pairs(Frozen, frozen=True):
    waiting: tuple[Chain, ...] = ()  # calls with no result yet
    unpaired: tuple[Chain, ...] = ()


class Pairing:
    """Pairs calls with results, visiting a shared link once."""

    def __init__(self) -> None:
        self._pairs = folding(self._step, _Pairs())
        self._paired: set[str] = set()  # the ids that some history pairs

    def orphans(self, call: Call) -> list[Chain]:
        """The links that lack their other half, as far as the log can show that."""
        messages = call.messages
        pairs = self._pairs(messages)
        unpaired = pairs.unpaired
        if pairs.waiting and (messages.block.role != "assistant" or call.rejected):
            unpaired += pairs.waiting
        return [link for link in unpaired if self._is_sure(call, link.block)]

    def _is_sure(self, call: Call, orphan: Block) -> bool:
        if orphan.ref and call.reply and orphan.ref in (call.reply.error or ""):
            return True
        is_held = call.continues or call.options.server_state or Gap.CONTENT in call.gaps
        if Gap.EXACT_TEXT in call.gaps and not is_held:
            # A tracer may leave out every call or result, and an agent mends its own transcript.
            return orphan.ref in self._paired and (call.rejected or orphan.role == "tool")
        return not is_held

    def _step(self, pairs: _Pairs, link: Chain) -> _Pairs:
        block, waiting, unpaired = link.block, pairs.waiting, pairs.unpaired
        if block.role == "tool":
            for at, asked in enumerate(waiting):
                if _answers(block, asked.block):
                    self._paired.add(block.ref)
                    # A result with no id may answer all the calls of its step.
                    return _Pairs(waiting[:at] + waiting[at + 1 :] if block.ref else (), unpaired)
            return pairs if _was_called(link) else _Pairs(waiting, (*unpaired, link))
        if waiting and block.role == "assistant" and link.parent.block.role == "user":
            pairs = _Pairs((), unpaired + waiting)
        if block.kind is Kind.TOOL_CALL:
            return _Pairs((*pairs.waiting, link), pairs.unpaired)
        return pairs


def _answers(result: Block, call: Block) -> bool:
    return result.ref in (call.ref, call.name, "") or not call.ref


def _was_called(link: Chain) -> bool:
    """For a later part of a result, or the result of a call that the provider defines or holds."""
    result = link.block
    said = (k.block for k in link.back() if k.block.role == "assistant")
    return any(
        _answers(result, block)
        if block.kind is Kind.TOOL_CALL
        else block.kind is Kind.OTHER and (block.ref == result.ref or block.unseen)
        for block in said
    )
