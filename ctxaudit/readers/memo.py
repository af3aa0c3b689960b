"""Items to chains. Logs are mostly resent text, so an item is parsed only when it is new."""

import marshal
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from xxhash import xxh3_64_intdigest

from ctxaudit.apis import Api, Response, Unreadable
from ctxaudit.readers.entry import TOO_DEEP, too_deep
from ctxaudit.readers.interface import MessageThread
from ctxaudit.tokens.blocks import BlockMaker
from ctxaudit.trace import EMPTY, Block, Chain, Kind, Links, Part, Passage, Reply

# Past this many distinct blocks the memos start again, so that they never outweigh the calls.
MEMO_LIMIT = 200_000
# The last marshal format whose bytes depend on the value alone. It keeps key order.
_MARSHAL_VERSION = 2
_RUN = 8  # resent items are looked up this many at a time


class Section:
    """Chains of one kind of item: tool entries, system elements or messages."""

    def __init__(self, parse: Callable[[Any], list[Part]], maker: BlockMaker) -> None:
        self._parse, self._maker = parse, maker
        self._blocks: dict[object, list[Block]] = {}
        self._runs: dict[tuple[Chain, int], Chain] = {}
        self.links = Links()
        self.held: dict[int, tuple[Any, list[Block]]] = {}  # by the identity of the item

    def extend(self, chain: Chain, items: Sequence[Any], passages: Sequence[Passage] = ()) -> Chain:
        """`passages` were retrieved for this call, and are looked for in its latest items."""
        if not passages and len(items) < _RUN:
            return self._add(chain, items)
        latest = _latest(items) if passages else len(items)
        loose = latest - latest % _RUN
        for start in range(0, loose, _RUN):
            run: Any = items[start : start + _RUN]
            # Marshal's latest format is quicker. Its bytes may vary, which here costs only time.
            key = chain, xxh3_64_intdigest(marshal.dumps(run))
            if key not in self._runs:
                self._runs[key] = self._add(chain, run)
            chain = self._runs[key]
        chain = self._add(chain, items[loose:latest])
        for item in items[latest:]:
            blocks = self._make(item, passages)
            variant = _key(item), *(block.layout for block in blocks)
            chain = self.links.extend(chain, self._blocks.setdefault(variant, blocks))
        return chain

    def extend_held(self, chain: Chain, items: Iterable[Any]) -> Chain:
        """A transcript's calls share their items, so those are known again by identity."""
        for item in items:
            held = self.held.get(id(item))
            if held is None:
                held = self.held[id(item)] = item, self._make(item, ())
            chain = self.links.extend(chain, held[1])
        return chain

    def _add(self, chain: Chain, items: Sequence[Any]) -> Chain:
        for item in items:
            key = _key(item)
            blocks = self._blocks.get(key)
            if blocks is None:
                blocks = self._blocks[key] = self._make(item, ())
            chain = self.links.extend(chain, blocks)
        return chain

    def _make(self, item: Any, passages: Sequence[Passage]) -> list[Block]:
        if too_deep(item):
            raise Unreadable(TOO_DEEP)
        return _blocks(self._parse(item), self._maker, passages)


class Memo:
    """What has been read so far in one wire format with one counter."""

    def __init__(self, api: Api, maker: BlockMaker) -> None:
        self.maker = maker
        self.tools = Section(api.tool, self.maker)
        self.system = Section(api.system, self.maker)
        self.messages = Section(api.message, self.maker)
        self.threads: dict[MessageThread, Chain] = {}
        self._reply_framing = maker.counter.part(Part(Kind.TEXT, "assistant", opens=True))

    def end_file(self) -> None:
        for known in self.threads, self.system.held, self.messages.held:
            known.clear()

    def heard(self, said: MessageThread, reply: Reply) -> None:
        """A reply joins the history as it was read, and is not parsed again."""
        asked: MessageThread | None = said
        for block in reply.blocks:  # each item is one step of the thread, and one block opens it
            asked = asked.parent if asked and block.opens else asked
        if reply.blocks:
            self.threads[said] = self.messages.links.extend(self.history(asked), reply.blocks)

    def history(self, thread: MessageThread | None) -> Chain:
        if thread is None:
            return EMPTY
        pending = []
        while thread is not None and thread not in self.threads:
            pending.append(thread)
            thread = thread.parent
        chain = EMPTY if thread is None else self.threads[thread]
        for step in reversed(pending):
            chain = self.threads[step] = self.messages.extend_held(chain, (step.message,))
        return chain

    def reply(self, response: Response) -> Reply | None:
        if not (response.parts or response.stop or response.id or response.error is not None):
            return None
        blocks = tuple(_blocks(response.parts, self.maker, ()))
        # What a server's tool returned is in the reply, but the model did not write it.
        tokens = -self._reply_framing
        for block in blocks:
            if block.role != "tool" and not block.name.endswith("_tool_result"):
                tokens += block.tokens
        model = response.model and sys.intern(response.model)
        stop, error, status = response.stop, response.error, response.status
        return Reply(blocks, max(0, tokens), stop, response.id, error, model, status)


def _key(value: Any) -> int:
    return xxh3_64_intdigest(marshal.dumps(value, _MARSHAL_VERSION))


def _latest(items: Sequence[Any]) -> int:
    """Where the items after the model's last reply but one begin."""
    replies = 0
    for index in reversed(range(len(items))):
        item = items[index]
        replies += isinstance(item, dict) and item.get("role") in ("assistant", "model")
        if replies == 2:
            return index + 1
    return 0


def _blocks(parts: Sequence[Part], maker: BlockMaker, passages: Sequence[Passage]) -> list[Block]:
    blocks: list[Block] = []
    for part in parts:
        opened = part if blocks or part.opens else part._replace(opens=True)
        blocks.append(maker.make(opened, passages))
    return blocks
