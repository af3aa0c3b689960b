"""Calls on their way between processes: each distinct block and link travels once.

The bytes are pickled tables, and then the blocks and the passages. Those are most of it, and are
read one by one, so that a partition pays only for its own.
"""

import marshal
import pickle
from array import array
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, count, islice, repeat
from operator import is_, itemgetter
from typing import Any, NamedTuple

from msgspec.structs import astuple

from ctxaudit.readers.memo import MEMO_LIMIT
from ctxaudit.trace import EMPTY, Block, Call, Chain, Links, Passage, Reply, TextStore

_CHAINS = "tools", "system", "messages"
# A block's fields begin with those that many blocks have in common: its form.
_TEXT = Block.__match_args__.index("stored")

Columns = dict[str, Sequence[Any]]  # one for each field: far quicker to pickle than objects


class _Tables(NamedTuple):
    """Flat, since pickle would recurse once for each link of a chain."""

    forms: list[tuple[Any, ...]]
    bounds: "array[int]"  # of the blocks and the passages, in the bytes that follow
    parents: "array[int]"  # of each link; 0 is EMPTY
    blocks: "array[int]"  # of each link
    length: int  # calls
    calls: Columns  # with numbers in place of chains and passages, and whether there is a reply
    replies: Columns  # with numbers in place of blocks


def pack(calls: Sequence[Call]) -> bytes:
    blocks: dict[Block, int] = {}
    numbers, parents, linked = {EMPTY: 0}, array("I", [0]), array("I", [0])

    def link_number(chain: Chain) -> int:
        pending = []
        while chain not in numbers:
            pending.append(chain)
            chain = chain.parent
        number = numbers[chain]
        for link in reversed(pending):
            parents.append(number)
            linked.append(blocks.setdefault(link.block, len(blocks)))
            number = numbers[link] = len(numbers)
        return number

    columns, blank = _columns(Call, calls), Reply()
    replies = _columns(Reply, [reply or blank for reply in columns["reply"]])
    columns["reply"] = [reply is not None for reply in columns["reply"]]
    for name in _CHAINS:
        columns[name] = [numbers[c] if c in numbers else link_number(c) for c in columns[name]]
    replies["blocks"] = [
        tuple([blocks.setdefault(block, len(blocks)) for block in own]) for own in replies["blocks"]
    ]
    forms: dict[tuple[Any, ...], int] = {}
    written = [
        marshal.dumps((forms.setdefault(b[:_TEXT], len(forms)), b[_TEXT + 1 :], str(b[_TEXT])))
        for b in map(astuple, blocks)
    ]
    passages = count(len(written))
    written += (
        marshal.dumps((str(p.stored), p.score, p.id)) for own in columns["retrieved"] for p in own
    )
    columns["retrieved"] = [r and tuple(islice(passages, len(r))) for r in columns["retrieved"]]
    bounds = array("Q", accumulate(map(len, written), initial=0))
    tables = _Tables(
        list(forms), bounds, parents, linked, len(calls), *map(_shortened, (columns, replies))
    )
    return b"".join([pickle.dumps(tables, pickle.HIGHEST_PROTOCOL), *written])


class Unpacker:
    """Shares equal blocks and links among the packed calls that it is given."""

    def __init__(self) -> None:
        self._texts = TextStore()
        self._forget()

    def unpack(
        self, packed: bytes | memoryview, rows: Sequence[int] | None = None, lines: int = 0
    ) -> list[Call]:
        """All the calls, or those at `rows`. That many `lines` of their file came before them."""
        if len(self._blocks) > MEMO_LIMIT:
            self._forget()
        forms, bounds, parents, linked, length, columns, replied = pickle.loads(packed)
        rows = range(length) if rows is None else rows
        written = memoryview(packed)[len(packed) - bounds[-1] :]
        forms = [self._forms.setdefault(form, form) for form in forms]
        known, keep, link_to = self._blocks, self._texts.keep, self._links.link
        chains = {0: EMPTY}

        @cache  # a reply comes again, in the next call's history
        def block(number: int) -> Block:
            form, facts, text = marshal.loads(written[bounds[number] : bounds[number + 1]])
            key = id(forms[form]), facts
            found = known.get(key)
            if found is None:
                values: tuple[Any, ...] = *forms[form], keep(text), *facts
                found = known[key] = Block(*values)
            return found

        def passage(number: int) -> Passage:
            text, score, name = marshal.loads(written[bounds[number] : bounds[number + 1]])
            return Passage(keep(text), score, name)

        def chain(number: int) -> Chain:
            pending = []
            while number not in chains:
                pending.append(number)
                number = parents[number]
            link = chains[number]
            for number in reversed(pending):
                link = chains[number] = link_to(link, block(linked[number]))
            return link

        calls, replies = _picked(columns, rows), _picked(replied, rows)
        calls["line"] = map(lines.__add__, calls["line"])
        for name in _CHAINS:
            calls[name] = [chains[n] if n in chains else chain(n) for n in calls[name]]
        calls["retrieved"] = [own and tuple(map(passage, own)) for own in calls["retrieved"]]
        replies["blocks"] = [tuple(map(block, own)) for own in replies["blocks"]]
        made = zip(calls["reply"], map(Reply, *replies.values()), strict=True)
        calls["reply"] = [reply if is_there else None for is_there, reply in made]
        return list(map(Call, *calls.values()))

    def _forget(self) -> None:
        self._forms: dict[tuple[Any, ...], tuple[Any, ...]] = {}
        self._blocks: dict[tuple[int, tuple[Any, ...]], Block] = {}
        self._links = Links()


def _columns(kind: type[Call] | type[Reply], items: Sequence[Call | Reply]) -> Columns:
    columns = zip(*map(astuple, items), strict=True) if items else repeat(())
    return dict(zip(kind.__match_args__, columns, strict=False))


def _shortened(columns: Columns) -> Columns:
    """Most fields have one value in a whole log, and that is kept once."""
    return {
        name: column[:1] if column and all(map(is_, column, repeat(column[0]))) else column
        for name, column in columns.items()
    }


def _picked(columns: Columns, rows: Sequence[int]) -> dict[str, Iterable[Any]]:
    # Given one row, `itemgetter` would give a value and no tuple.
    pick = itemgetter(*rows) if len(rows) > 1 else lambda column: [column[row] for row in rows]
    return {
        name: repeat(column[0], len(rows)) if len(column) == 1 else pick(column)
        for name, column in columns.items()
    }
