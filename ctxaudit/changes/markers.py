"""Cache markers: where they go, and how long they last."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from ctxaudit.assembly.template import Shape, Template
from ctxaudit.catalog import Cache
from ctxaudit.changes.editor import Editor
from ctxaudit.replay.caches import MARKED_FAMILIES
from ctxaudit.replay.caches.marked import LOOK_BACK
from ctxaudit.trace import EMPTY, Block, Call, Chain, Gap, Kind, grouped

# A write costs a quarter more than plain input, so it pays once about this share is read again.
REUSE_THAT_PAYS = 0.25


def takes_markers(call: Call, editor: Editor) -> bool:
    cache = editor.catalog.of(call).cache
    shown = Gap.PROMPT not in call.gaps and not call.rejected
    return shown and cache is not None and cache.family in MARKED_FAMILIES


def place_markers(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Put cache markers at the end of the fixed text and of the history, and nowhere else."""
    placed: dict[int, Call] = {}
    takers = [call for call in calls if takes_markers(call, editor)]
    for group in grouped(takers, lambda call: (call.model, call.host)).values():
        placed |= zip(map(id, group), _Placer(group, editor).place(), strict=True)
    return [placed.get(id(call), call) for call in calls]


def ensure_markers(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """A steady prefix saves nothing on Claude until it is marked."""
    return list(calls) if any(call.is_marked for call in calls) else place_markers(calls, editor)


def set_lifetime(calls: Sequence[Call], editor: Editor, long: bool) -> list[Call]:
    """Ask for the longer, or the shorter, cache lifetime."""
    rewriters: dict[int, Callable[[Chain], Chain]] = {}

    def retimed(call: Call) -> Call:
        cache = editor.catalog.of(call).cache
        if cache is None or cache.long_lifetime is None:
            return call
        lifetime = cache.long_lifetime if long else cache.lifetime
        if cache.family != "claude":
            asked = call.options._replace(cache_lifetime=lifetime if long else None)
            return call._replace(options=asked)
        if lifetime not in rewriters:
            rewriters[lifetime] = editor.rewriter(
                lambda link: [editor.marked(link.block, link.block.marker and lifetime)]
            )
        tools, system, messages = map(rewriters[lifetime], (call.tools, call.system, call.messages))
        options = call.options._replace(auto_marker=call.options.auto_marker and lifetime)
        return call._replace(tools=tools, system=system, messages=messages, options=options)

    return [retimed(call) for call in calls]


def split_block(call: Call, block: Block, texts: Iterable[str], editor: Editor) -> list[Block]:
    """The block's place taken by one block for each text that is not blank."""
    part = block.part._replace(marker=None)
    return [
        editor.block(call, part._replace(text=text, opens=part.opens and index == 0))
        for index, text in enumerate(filter(str.strip, texts))
    ]


class _Placer:
    """For calls to one model."""

    def __init__(self, calls: Sequence[Call], editor: Editor) -> None:
        cache = editor.catalog.of(calls[0]).cache
        assert cache
        self._editor, self._cache, self._given = editor, cache, calls
        self._template = Template(calls)
        self._is_claude = cache.family == "claude"
        self._lifetime = _lifetime_that_pays(calls, cache)
        self._splits: dict[Block, list[Block]] = {}
        self._plain = editor.rewriter(self._unmarked, keep_markers=False)

    def place(self) -> list[Call]:
        heads = [self._split_after_lead(call) for call in self._given]
        histories = [self._plain(call.messages) for call in self._given]
        reused, growing = self._reuse(histories)
        return [
            self._marked(call, head, history, [*depths, history.depth] if growing else depths)
            for call, head, history, depths in zip(
                self._given, heads, histories, reused, strict=True
            )
        ]

    def _unmarked(self, link: Chain) -> list[Block]:
        return self._splits.get(link.block) or [self._editor.marked(link.block, None)]

    def _split_after_lead(self, call: Call) -> int:
        """A marker ends a block, so fixed text must end one. Gives the fixed system blocks."""
        system = self._template.system(call)
        self._split(call, system)
        self._split(call, self._template.turn(call))
        return len(system.lead)

    def _split(self, call: Call, shape: Shape) -> None:
        for run in shape.lead[-1:]:
            block, end = run.link.block, run.span.end
            if end < block.length and block not in self._splits:
                text = block.text
                self._splits[block] = split_block(
                    call, block, (text[:end], text[end:]), self._editor
                )

    def _reuse(self, histories: Sequence[Chain]) -> tuple[list[list[int]], bool]:
        """The depths that each call shares with its neighbours; and whether calls only append."""
        index_of = {call.number: index for index, call in enumerate(self._given)}
        reused: list[list[int]] = [[] for _ in histories]
        appended = 0
        for index, call in enumerate(self._given):
            before = index - 1 if call.previous is None else index_of.get(call.previous, -1)
            if before < 0 or self._given[before].system.digest != call.system.digest:
                continue
            shared = histories[index].shared_with(histories[before])
            appended += call.previous is not None and shared.depth == histories[before].depth
            if shared.tokens * 10 >= self._cache.minimum or call.previous is not None:
                reused[before].append(shared.depth)
                reused[index].append(shared.depth)
        return reused, appended >= REUSE_THAT_PAYS * len(histories)

    def _marked(self, call: Call, head: int, history: Chain, depths: list[int]) -> Call:
        if Gap.MARKERS in call.gaps and call.counted.unseen_head:
            return call._replace(options=call.options._replace(auto_marker=self._lifetime))
        tools, system = self._plain(call.tools), self._plain(call.system)
        size = call.counted.head + tools.tokens
        if head:
            system = self._mark(call, system, [head], size)
        elif self._is_claude:
            tools = self._mark(call, tools, [tools.depth], call.counted.head)
        # The deepest finds the one before it by itself, unless that is out of its sight.
        deepest, shallowest = max(depths, default=0), min(depths, default=0)
        near = self._is_claude and deepest - shallowest < LOOK_BACK
        depths = [deepest] if near else [shallowest, deepest]
        history = self._mark(call, history, depths, size + system.tokens)
        options = call.options._replace(auto_marker=None, explicit_cache=not self._is_claude)
        edited = self._editor.edit(call, tools=tools, system=system, messages=history)
        return edited._replace(options=options, gaps=call.gaps - {Gap.MARKERS})

    def _mark(self, call: Call, chain: Chain, depths: Sequence[int], start: int) -> Chain:
        for depth in depths if self._lifetime else ():
            link = next((k for k in chain.cut(depth).back() if self._is_markable(call, k)), EMPTY)
            if link and (start + link.tokens) * call.counted.scale >= self._cache.minimum:
                rest = [later.block for later in chain.since(link.depth)]
                chain = self._editor.chain(rest, self._editor.mark_end(link, self._lifetime))
        return chain

    def _is_markable(self, call: Call, link: Chain) -> bool:
        block = link.block
        if (
            block.kind is Kind.THINKING
            or block.deferred
            or (block.kind is Kind.TEXT and not block.length)
        ):
            return False
        is_instructions = call.options.instructions and block.role == "system" and link.depth == 1
        return self._is_claude or not (block.role == "assistant" or is_instructions)


def _lifetime_that_pays(calls: Sequence[Call], cache: Cache) -> int | None:
    """The one in use, or the shortest that enough calls fall inside. None if neither is."""
    times = [call.time for call in calls if call.time is not None]
    gaps = [later - earlier for earlier, later in pairwise(times)]

    def reuse(lifetime: int) -> float:
        return sum(gap <= lifetime for gap in gaps) / len(gaps) if gaps else 1.0

    if cache.family != "claude":
        asked = calls[0].options.cache_lifetime or cache.lifetime
        return cache.lifetime if reuse(asked) >= REUSE_THAT_PAYS else None
    long = cache.long_lifetime or cache.lifetime
    # The longer lifetime doubles the price of a write, so more than half must be read again.
    if calls[0].lifetime == long and reuse(long) > 0.5:
        return long
    if reuse(cache.lifetime) >= REUSE_THAT_PAYS:
        return cache.lifetime
    return long if reuse(long) > 0.5 else None
