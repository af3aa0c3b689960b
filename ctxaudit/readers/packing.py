"""Calls on their way between processes: each distinct text, block and link travels once."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from ctxaudit.readers.memo import MEMO_LIMIT
from ctxaudit.trace import EMPTY, Block, Call, Chain, Links, Reply, Stored, store

_CHAINS = "tools", "system", "messages"
_FACTS = [name for name in Block.__match_args__ if name != "stored"]
_STORED, _DIGEST = Block.__match_args__.index("stored"), _FACTS.index("digest")

Columns = dict[str, list[Any]]  # a list for each field: far quicker to pickle than objects


class PackedCalls(NamedTuple):
    """Flat tables, since pickle would recurse once for each link of a chain."""

    texts: dict[int, str]  # by digest
    blocks: list[tuple[Any, ...]]
    links: list[tuple[int, int]]  # parent and block; 0 is EMPTY
    calls: Columns  # with numbers in place of chains, and whether there is a reply
    replies: Columns  # with numbers in place of blocks


def pack(calls: Sequence[Call]) -> PackedCalls:
    blocks: dict[Block, int] = {}
    numbers, links = {EMPTY: 0}, [(0, 0)]

    def link_number(chain: Chain) -> int:
        pending = []
        while chain not in numbers:
            pending.append(chain)
            chain = chain.parent
        number = numbers[chain]
        for link in reversed(pending):
            links.append((number, blocks.setdefault(link.block, len(blocks))))
            number = numbers[link] = len(links) - 1
        return number

    columns, blank = _columns(Call, calls), Reply()
    replies = _columns(Reply, [reply or blank for reply in columns["reply"]])
    columns["reply"] = [reply is not None for reply in columns["reply"]]
    for name in _CHAINS:
        columns[name] = list(map(link_number, columns[name]))
    replies["blocks"] = [
        [blocks.setdefault(block, len(blocks)) for block in own] for own in replies["blocks"]
    ]
    stored = {block.digest: block.stored for block in blocks}
    texts = dict(zip(stored, map(str, stored.values()), strict=True))
    return PackedCalls(texts, list(map(attrgetter(*_FACTS), blocks)), links, columns, replies)


class Unpacker:
    """Shares equal texts, blocks and links among the packed calls that it is given."""

    def __init__(self) -> None:
        self._forget()

    def unpack(self, packed: PackedCalls, rows: Sequence[int] | None = None) -> list[Call]:
        """All the calls, or those at `rows`."""
        if len(self._blocks) > MEMO_LIMIT:
            self._forget()
        chains = {0: EMPTY}

        def block(number: int) -> Block:
            facts = packed.blocks[number]
            return self._blocks.get(facts) or self._make(facts, packed)

        def chain(number: int) -> Chain:
            pending = []
            while number not in chains:
                pending.append(number)
                number = packed.links[number][0]
            link = chains[number]
            for number in reversed(pending):
                link = chains[number] = self._links.extend(link, [block(packed.links[number][1])])
            return link

        calls, replies = _picked(packed.calls, rows), _picked(packed.replies, rows)
        for name in _CHAINS:
            calls[name] = map(chain, calls[name])
        replies["blocks"] = (tuple(map(block, own)) for own in replies["blocks"])
        made = zip(calls["reply"], map(Reply, *replies.values()), strict=True)
        calls["reply"] = (reply if is_there else None for is_there, reply in made)
        return list(map(Call, *calls.values()))

    def _make(self, facts: tuple[Any, ...], packed: PackedCalls) -> Block:
        digest = facts[_DIGEST]
        if digest not in self._texts:
            self._texts[digest] = store(packed.texts[digest])
        values: tuple[Any, ...] = *facts[:_STORED], self._texts[digest], *facts[_STORED:]
        block = self._blocks[facts] = Block(*values)
        return block

    def _forget(self) -> None:
        self._texts: dict[int, Stored] = {}
        self._blocks: dict[tuple[Any, ...], Block] = {}
        self._links = Links()


def _columns(kind: type[Call] | type[Reply], items: Sequence[object]) -> Columns:
    return {name: list(map(attrgetter(name), items)) for name in kind.__match_args__}


def _picked(columns: Columns, rows: Sequence[int] | None) -> dict[str, Iterable[Any]]:
    if rows is None:
        return dict(columns)
    return {name: map(column.__getitem__, rows) for name, column in columns.items()}
