"""A changed call, written over the request that it came from."""

import json
from collections.abc import Sequence
from typing import Any

from ctxaudit.apis.api import Json, Sections, Unreadable
from ctxaudit.apis.registry import APIS, checked
from ctxaudit.apis.settings import setting_path
from ctxaudit.apis.writing.items import Anchored, Item, rebuilt
from ctxaudit.apis.writing.matching import origins
from ctxaudit.apis.writing.originals import COPIED, Originals, held_by_server
from ctxaudit.apis.writing.values import with_field
from ctxaudit.apis.writing.writers import WRITERS
from ctxaudit.trace import Block, Call, Kind

_SECTIONS = "tools", "system", "messages"
_ABOUT_TOOLS = "tool_choice", "function_call", "parallel_tool_calls", "toolConfig", "tool_config"


def write(body: Json, before: Call, after: Call, originals: Originals | None = None) -> Json:
    """The request that `after` stands for, given the one that `before` was read from.

    `body` is left as it is, and shares its untouched items with the result.
    `originals` supply history and settings that `after` has and `body` has not.
    Raises `Unreadable` for an edit that the request cannot hold.
    """
    return checked("request", _write, body, before, after, originals or Originals())


def _write(body: Json, before: Call, after: Call, originals: Originals) -> Json:
    writer = WRITERS[before.api]
    # With a host of no special meaning, every item comes as it was sent.
    sent = APIS[before.api].sections(body, "as sent")
    items, changed = {}, []
    for name in _SECTIONS:
        items[name] = getattr(sent, name)
        old, new = _own_blocks(before, after, name)
        if list(map(_state, old)) != list(map(_state, new)):
            items[name] = _Section(before.api, name).written(items[name], old, new, originals)
            changed.append(name)
    if before.options.instructions != after.options.instructions:
        changed.append("system")
    for name in changed:
        body = writer.place(body, name, Sections(*(items[n] for n in _SECTIONS)), after)
    if sent.tools and not after.tools:  # providers reject these in a request with no tools
        body = {key: value for key, value in body.items() if key not in _ABOUT_TOOLS}
    for option, fields in writer.settings(body, after).items():
        if getattr(before.options, option) != getattr(after.options, option):
            for path, value in fields.items():
                body = with_field(body, path, value)
    for option in COPIED:
        if (value := getattr(after.options, option)) != getattr(before.options, option):
            if (before.api, option, value) not in originals.settings:
                raise Unreadable(f"no request shows how to write its {option}")
            field = originals.settings[before.api, option, value]
            body = with_field(body, setting_path(before.api, option), field)
    return dict(body)


def _state(block: Block) -> tuple[int, int | None, bool]:
    return block.digest, block.marker, block.deferred


def _own_blocks(before: Call, after: Call, section: str) -> tuple[list[Block], list[Block]]:
    """A section's blocks in both calls, without the history that the server holds."""
    old, new = list(getattr(before, section)), list(getattr(after, section))
    if not before.inherited or section == "tools":
        return old, new
    if section == "system":  # all of it but the instructions
        count = len(old) - before.options.instructions
        held, own = (old[len(old) - count :], new[len(new) - count :]), slice(-count or None)
    else:
        count = held_by_server(before).depth
        held, own = (old[:count], new[:count]), slice(count, None)
    if [block.digest for block in held[0]] != [block.digest for block in held[1]]:
        raise Unreadable("the history to be changed is stored at the provider")
    return old[own], new[own]


class _Section:
    def __init__(self, api: str, name: str) -> None:
        reader, self._writer, self._name = APIS[api], WRITERS[api], name
        by_role = name == "messages" or (name == "system" and self._writer.single_system)
        self._parse = reader.message if by_role else getattr(reader, name.removesuffix("s"))

    def written(
        self, sent: Sequence[Any], old: list[Block], new: list[Block], originals: Originals
    ) -> list[Any]:
        items = [self._item(one) for one in sent]
        places = [(item, position) for item in items for position in range(len(item.parts))]
        if len(places) != len(old):
            raise Unreadable("the request is not the one that was read")
        were: dict[Item, list[Any]] = {}
        for (item, position), block in zip(places, old, strict=True):
            were.setdefault(item, []).append((item, position, _state(block)))

        pieces: list[Anchored] = []
        elsewhere = originals.messages if self._name == "messages" else {}
        own, borrowed = {block.digest for block in old}, dict[int, Item]()
        for block, origin in zip(new, origins(old, new), strict=True):
            if block.digest not in own and block.digest in elsewhere:
                message, position = elsewhere[block.digest]
                item = borrowed.get(id(message)) or borrowed.setdefault(
                    id(message), self._item(message)
                )
                pieces.append(Anchored(block, item, position))
            elif origin is None:
                pieces.append(self._added(block, pieces))
            else:
                pieces.append(Anchored(block, *places[origin], block.digest != old[origin].digest))
        result = []
        for group in self._grouped(pieces):
            now = [(piece.item, piece.position, _state(piece.block)) for piece in group]
            untouched = now == were.get(group[0].item)
            result.append(group[0].item.sent if untouched else self._rebuilt(group))
        return self._search_tool(new) + result

    def _item(self, sent: Any) -> Item:
        return Item(sent, self._writer.editable(sent, self._name), self._parse)

    def _rebuilt(self, group: list[Anchored]) -> Any:
        first = group[0]
        if first.block.marker and isinstance(first.item.editable, str):
            group = [self._added(first.block, [])]
        return self._writer.sendable(rebuilt(group, self._writer, self._parse))

    def _added(self, block: Block, earlier: list[Anchored]) -> Anchored:
        """A block that the request did not have."""
        writer = self._writer
        if block.kind is Kind.TOOL:
            node = writer.tool(json.loads(block.text))
        elif block.kind is Kind.BUILTIN_TOOL:
            node = json.loads(block.text)
        elif block.kind is Kind.TEXT and self._name == "system":
            node = writer.system(block.text)
        elif block.kind is Kind.TEXT:
            node = with_field(writer.message(block.text, block.role), "name", block.name or None)
        elif earlier and (earlier[-1].block.kind, earlier[-1].block.ref) == (block.kind, block.ref):
            return earlier[-1]._replace(block=block, edited=True)  # the rest of a split block
        else:
            raise Unreadable(f"a {block.kind} that the request did not have cannot be added")
        return Anchored(block, Item(node, node, self._parse), 0)

    def _grouped(self, pieces: list[Anchored]) -> list[list[Anchored]]:
        """The pieces of each item to be written."""
        if self._name == "tools":  # a namespace, or a list of declarations, stays together
            entries: dict[Item | None, list[Anchored]] = {}
            for piece in pieces:
                is_listed = self._writer.lists_functions and piece.block.kind is Kind.TOOL
                entries.setdefault(None if is_listed else piece.item, []).append(piece)
            return list(entries.values())
        groups: list[list[Anchored]] = []
        for piece in pieces:
            if groups and self._joins(groups[-1][-1], piece):
                groups[-1].append(piece)
            else:
                groups.append([piece])
        return groups

    def _joins(self, last: Anchored, piece: Anchored) -> bool:
        if self._name == "system" and self._writer.single_system:
            return True
        if piece.block.opens or not (last.path and piece.path):
            return False
        if last.item is piece.item:
            return True
        roles = {last.block.role, piece.block.role}
        if self._writer.mixed_messages:
            return len(roles) == 1 or roles == {"user", "tool"}
        alike = len(roles) == 1 and last.block.name == piece.block.name
        return alike and "tool" not in roles and last.path[0][0] == piece.path[0][0]

    def _search_tool(self, blocks: list[Block]) -> list[Json]:
        tool = self._writer.search_tool
        searches = any(b.kind is Kind.BUILTIN_TOOL and "tool_search" in b.name for b in blocks)
        return [tool] if tool and not searches and any(b.deferred for b in blocks) else []
