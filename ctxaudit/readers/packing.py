"""Calls on their way from a worker: each distinct text, block and link travels once."""

from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from ctxaudit.readers.memo import MEMO_LIMIT
from ctxaudit.trace import EMPTY, Block, Call, Chain, Links, Stored, store, unvisited

_NAMES = [field.name for field in fields(Block) if field.name != "stored"]
_facts = attrgetter(*_NAMES)
_DIGEST = _NAMES.index("digest")


class PackedCalls(NamedTuple):
    """Flat tables, since pickle would recurse once for each link of a chain."""

    texts: dict[int, str]  # by digest
    blocks: list[tuple[Any, ...]]
    links: list[tuple[int, int]]  # parent and block; parents come first, and 0 is EMPTY
    calls: list[Any]  # with numbers in place of chains and blocks


def pack(calls: list[Call]) -> PackedCalls:
    packed = PackedCalls({}, [], [], [])
    blocks: dict[Block, int] = {}
    links = {EMPTY: 0}
    visited: set[Chain] = set()

    def block_number(block: Block) -> int:
        if block not in blocks:
            blocks[block] = len(packed.blocks)
            packed.blocks.append(_facts(block))
            if block.digest not in packed.texts:
                packed.texts[block.digest] = block.text
        return blocks[block]

    def link_number(chain: Chain) -> int:
        for link in unvisited(chain, visited):
            packed.links.append((links[link.parent], block_number(link.block)))
            links[link] = len(packed.links)
        return links[chain]

    packed.calls.extend(_converted(call, link_number, block_number) for call in calls)
    return packed


class Unpacker:
    """Shares equal texts, blocks and links among the packed calls of a run."""

    def __init__(self) -> None:
        self._forget()

    def unpack(self, packed: PackedCalls) -> list[Call]:
        if len(self._blocks) > MEMO_LIMIT:
            self._forget()
        blocks = [self._blocks.get(facts) or self._make(facts, packed) for facts in packed.blocks]
        links = [EMPTY]
        for parent, block in packed.links:
            links.append(self._links.extend(links[parent], [blocks[block]]))
        return [_converted(call, links.__getitem__, blocks.__getitem__) for call in packed.calls]

    def _make(self, facts: tuple[Any, ...], packed: PackedCalls) -> Block:
        digest = facts[_DIGEST]
        if digest not in self._texts:
            self._texts[digest] = store(packed.texts[digest])
        named = dict(zip(_NAMES, facts, strict=True))
        return self._blocks.setdefault(facts, Block(stored=self._texts[digest], **named))

    def _forget(self) -> None:
        self._texts: dict[int, Stored] = {}
        self._blocks: dict[tuple[Any, ...], Block] = {}
        self._links = Links()


def _converted(call: Call, link: Any, block: Any) -> Call:
    reply = call.reply
    return call._replace(
        tools=link(call.tools),
        system=link(call.system),
        messages=link(call.messages),
        reply=reply and reply._replace(blocks=tuple(map(block, reply.blocks))),
    )
