"""Where cache markers go."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from ctxaudit.assembly.cache_sources import CacheSources
from ctxaudit.assembly.shapes import Shape
from ctxaudit.assembly.template import Template
from ctxaudit.changes.cache.lifetimes import REUSE_THAT_PAYS, lifetime_that_pays
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import EMPTY, Block, Call, Chain, Gap, Kind, grouped


def takes_markers(call: Call, editor: Editor) -> bool:
    shown = Gap.PROMPT not in call.gaps and not call.rejected
    return shown and editor.catalog.of(call).takes_markers


def place_markers(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Put cache markers at the end of the fixed text and of the history, and nowhere else."""
    placed: dict[int, Call] = {}
    takers = [call for call in calls if takes_markers(call, editor)]
    for group in grouped(takers, lambda call: (call.model, call.host)).values():
        placed |= zip(map(id, group), _Placer(group, editor).place(), strict=True)
    return [placed.get(id(call), call) for call in calls]


def ensure_markers(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """A steady prefix saves nothing in some caches until it is marked."""
    return list(calls) if any(call.is_marked for call in calls) else place_markers(calls, editor)


def split_block(call: Call, block: Block, texts: Iterable[str], editor: Editor) -> list[Block]:
    """The block's place taken by one block for each text that is not blank."""
    part = block.part._replace(marker=None)
    return [
        editor.block(call, part._replace(text=text, opens=part.opens and index == 0))
        for index, text in enumerate(filter(str.strip, texts))
    ]


@dataclass(slots=True)
class _Plan:
    """A call without markers, and the depths at which other calls share its sections."""

    call: Call
    system: Chain
    messages: Chain
    in_system: set[int]
    in_messages: set[int] = field(default_factory=set)
    examples: int = -1  # the depth of the messages that it shares with other conversations


class _Placer:
    """For calls to one model."""

    def __init__(self, calls: Sequence[Call], editor: Editor) -> None:
        self._model = editor.catalog.of(calls[0])
        assert self._model.cache
        self._editor, self._cache, self._calls = editor, self._model.cache, calls
        self._lifetime = lifetime_that_pays(calls, self._cache)
        self._is_chained = any(call.continues for call in calls)
        self._template = Template(calls)
        self._cuts: dict[Block, set[int]] = defaultdict(set)
        self._halves = cache(self._split)
        self._plain = editor.rewriter(self._unmarked, keep_markers=False)

    def place(self) -> list[Call]:
        for template in {self._template, self._template.narrow}:
            for call in self._calls:
                self._cut_after_lead(template.system(call))
                self._cut_after_lead(template.turn(call))
        plain = self._plain
        leads = {call.system: self._template.system(call) for call in self._calls}
        depths = {system: self._lead_depth(shape) for system, shape in leads.items()}
        plans = [
            _Plan(call, plain(call.system), plain(call.messages), {depths[call.system]})
            for call in self._calls
        ]
        self._find_reuse(plans)
        return list(map(self._marked, plans))

    def _cut_after_lead(self, shape: Shape) -> None:
        """A marker ends a block, so fixed text must end one."""
        for run in shape.lead[-1:]:
            if run.span.end < run.link.block.length:
                self._cuts[run.link.block].add(run.span.end)

    def _texts(self, block: Block, end: int) -> list[str]:
        """The block's text up to there, in the pieces that it is cut into."""
        edges, text = sorted({0, end, *(cut for cut in self._cuts[block] if cut < end)}), block.text
        return [text[start:stop] for start, stop in pairwise(edges)]

    def _split(self, block: Block) -> list[Block]:
        return split_block(self._calls[0], block, self._texts(block, block.length), self._editor)

    def _unmarked(self, link: Chain) -> list[Block]:
        is_cut = link.block in self._cuts
        return self._halves(link.block) if is_cut else [self._editor.marked(link.block, None)]

    def _lead_depth(self, shape: Shape) -> int:
        """The blocks that its leading fixed text takes, once they are cut."""
        if not (lead := shape.lead):
            return 0
        link, end = lead[-1].link, lead[-1].span.end
        if end == link.block.length:
            return self._plain(link).depth
        pieces = filter(str.strip, self._texts(link.block, end))
        return self._plain(link.parent).depth + len(list(pieces))

    def _find_reuse(self, plans: Sequence[_Plan]) -> None:
        sources, appended = CacheSources(self._template), 0
        by_number = {plan.call.number: plan for plan in plans}
        for plan in plans:
            call = plan.call
            previous = None if call.previous is None else by_number.get(call.previous)
            before = sources.of(call, previous.call if previous else None, self._lifetime or 0)
            if before is None:
                continue
            source = by_number[before.number]
            if before.system.digest != call.system.digest:
                if (narrow := self._template.between(call, before)) is not self._template:
                    for each in plan, source:
                        each.in_system.add(self._lead_depth(narrow.system(each.call)))
                continue
            shared = plan.messages.shared_with(source.messages)
            continues = source is previous and shared.depth > 0
            appended += continues and shared.depth == source.messages.depth
            for each in plan, source:
                if source is previous or shared.tokens * 10 >= self._cache.minimum:
                    each.in_messages.add(shared.depth)
                    each.examples = each.examples if source is previous else shared.depth
                if not continues:
                    each.in_system.add(each.system.depth)
        if appended >= REUSE_THAT_PAYS * len(plans):  # a conversation's last call looks the same
            for plan in plans:
                plan.in_messages.add(plan.messages.depth)

    def _marked(self, plan: _Plan) -> Call:
        call = plan.call
        if Gap.MARKERS in call.gaps and call.counted.unseen_head:
            return call._replace(options=call.options._replace(auto_marker=self._lifetime))
        tools, start = self._plain(call.tools), call.counted.head
        # Markers that ask for the longer lifetime go on asking for it.
        late = self._kept_lifetime(call.messages, asked=call.options.auto_marker)
        early = self._kept_lifetime(call.tools, call.system, asked=late)
        if "tools" in self._cache.marks and 0 in plan.in_system:
            tools = self._mark(call, tools, [tools.depth], start, early)
        start += tools.tokens
        ends = sorted({min(plan.in_system), max(plan.in_system)})  # two, of the API's four
        system = self._mark(call, plan.system, ends, start, early)
        # The deepest finds the one before it by itself, if that is in its sight and was written.
        shallowest, deepest = min(plan.in_messages, default=0), max(plan.in_messages, default=0)
        is_near = self._cache.needs_markers and deepest - shallowest < self._cache.look_back
        is_found = is_near and shallowest != plan.examples
        depths = [deepest] if is_found else [shallowest, deepest]
        messages = self._mark(call, plan.messages, depths, start + system.tokens, late)
        options = call.options._replace(
            auto_marker=None, explicit_cache=not self._cache.needs_markers
        )
        if options.instructions and system.cut(1).markers():
            options = options._replace(instructions=False)  # only a message can hold a marker
        edited = self._editor.edit(call, tools=tools, system=system, messages=messages)
        return edited._replace(options=options, gaps=call.gaps - {Gap.MARKERS})

    def _kept_lifetime(self, *chains: Chain, asked: int | None) -> int | None:
        given = (link.block.marker or 0 for chain in chains for link in chain.markers())
        return self._lifetime and max(self._lifetime, asked or 0, *given)

    def _mark(
        self, call: Call, chain: Chain, depths: Sequence[int], start: int, lifetime: int | None
    ) -> Chain:
        for depth in depths if lifetime else ():
            link = next((k for k in chain.cut(depth).back() if self._is_markable(call, k)), EMPTY)
            if link and (start + link.tokens) * call.counted.scale >= self._cache.minimum:
                rest = [later.block for later in chain.since(link.depth)]
                chain = self._editor.chain(rest, self._editor.mark_end(link, lifetime))
        return chain

    def _is_markable(self, call: Call, link: Chain) -> bool:
        block = link.block
        is_blank = block.kind is Kind.TEXT and not block.length
        if is_blank or block.deferred or block.kind is Kind.THINKING:
            return False
        if call.options.instructions and block.role == "system" and link.depth == 1:
            # As a message they would be stored, and sent again, with each `previous_response_id`.
            return self._model.caches_instructions and not self._is_chained
        return block.role != "assistant" or "assistant" in self._cache.marks
