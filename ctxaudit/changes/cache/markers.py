"""Where cache markers go."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from ctxaudit.analysis.cache.lifetimes import REUSE_THAT_PAYS, lifetime_that_pays
from ctxaudit.analysis.cache.sources import CacheSources
from ctxaudit.analysis.templates.shapes import Shape
from ctxaudit.analysis.templates.template import Template
from ctxaudit.catalog import Model
from ctxaudit.changes.editor import Editor, in_groups
from ctxaudit.trace import EMPTY, Block, Call, Chain, Gap, Kind


def place_markers(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Put cache markers at the end of the fixed text and of the history, and nowhere else."""

    def model(call: Call) -> Model | None:
        found = editor.catalog.of(call)
        return found if _is_shown(call) and found.takes_markers else None

    def place(alike: Sequence[Call]) -> list[Call]:
        # One call alone may be a sample of the traffic. Among others, it went to a fallback.
        is_stray = len(alike) == 1 and sum(map(_is_shown, calls)) > 2
        return list(alike) if is_stray else _Placer(alike, editor).place()

    return in_groups(calls, model, place)


def _is_shown(call: Call) -> bool:
    return Gap.PROMPT not in call.gaps and not call.rejected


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
        self._halves = cache(lambda b: split_block(calls[0], b, self._texts(b, b.length), editor))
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
                self._editor.note("split")

    def _texts(self, block: Block, end: int) -> list[str]:
        """The block's text up to there, in the pieces that it is cut into."""
        edges, text = sorted({0, end, *(cut for cut in self._cuts[block] if cut < end)}), block.text
        return [text[start:stop] for start, stop in pairwise(edges)]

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
        call, cache = plan.call, self._cache
        if Gap.MARKERS in call.gaps and call.counted.unseen_head:
            self._note("request", self._lifetime)
            return call._replace(options=call.options._replace(auto_marker=self._lifetime))
        tools, start = self._plain(call.tools), call.counted.head
        # Markers that ask for the longer lifetime go on asking for it.
        late = self._kept_lifetime(call.messages, asked=call.options.auto_marker)
        early = self._kept_lifetime(call.tools, call.system, asked=late)
        if "tools" in cache.marks and 0 in plan.in_system:
            tools = self._mark(call, tools, {tools.depth: "tools"}, start, early)
        start += tools.tokens
        ends = {max(plan.in_system): "variant", min(plan.in_system): "fixed"}  # two, of four
        system = self._mark(call, plan.system, ends, start, early)
        messages = self._mark(call, plan.messages, self._ends(plan), start + system.tokens, late)
        options = call.options._replace(auto_marker=None, explicit_cache=not cache.needs_markers)
        if options.instructions and system.cut(1).is_marked:
            options = options._replace(instructions=False)  # only a message can hold a marker
        edited = self._editor.edit(call, tools=tools, system=system, messages=messages)
        edited = edited._replace(options=options, gaps=call.gaps - {Gap.MARKERS})
        self._note_difference(call, edited)
        return edited

    def _ends(self, plan: _Plan) -> dict[int, str]:
        """The depths to mark in the messages, and what each is."""
        first, last = min(plan.in_messages, default=0), max(plan.in_messages, default=0)
        ends = {last: "last" if last == plan.messages.depth != plan.examples else "shared"}
        if first == plan.examples:
            return {first: "shared"} | ends
        # The last finds the one before it by itself, if that is in its sight and was written.
        is_found = self._cache.needs_markers and last - first < self._cache.look_back
        return ends if is_found else {first: "previous"} | ends

    def _note(self, place: str, lifetime: int | None) -> None:
        if lifetime:
            self._editor.note("markers", place)
            self._editor.note("long", place if lifetime > self._cache.lifetime else None)

    def _note_difference(self, old: Call, new: Call) -> None:
        before, after = (
            {(n, k.depth, k.block.marker) for n, c in enumerate(call.chains) for k in c.markers()}
            for call in (old, new)
        )
        done = {
            "remarked": before != after or old.options != new.options,
            "unmarked": before - after,
            "automatic": old.options.auto_marker,
            "explicit": new.options.explicit_cache and not old.options.explicit_cache,
            "as_message": old.options.instructions and not new.options.instructions,
        }
        for name in filter(done.get, done):
            self._editor.note(name)

    def _kept_lifetime(self, *chains: Chain, asked: int | None) -> int | None:
        given = (link.block.marker or 0 for chain in chains for link in chain.markers())
        longest = self._cache.long_lifetime or self._cache.lifetime  # the host refuses any longer
        return self._lifetime and min(longest, max(self._lifetime, asked or 0, *given))

    def _mark(
        self, call: Call, chain: Chain, ends: dict[int, str], start: int, lifetime: int | None
    ) -> Chain:
        for depth, place in ends.items() if lifetime else ():
            link = next((k for k in chain.cut(depth).back() if self._is_markable(call, k)), EMPTY)
            if link and (start + link.tokens) * call.counted.scale >= self._cache.minimum:
                chain = self._editor.spliced(chain, link, self._editor.mark_end(link, lifetime))
                self._note(place, lifetime)
        return chain

    def _is_markable(self, call: Call, link: Chain) -> bool:
        block = link.block
        is_blank = block.kind is Kind.TEXT and not block.length
        if is_blank or block.deferred or block.kind is Kind.THINKING:
            return False
        if call.options.instructions and block.role == "system" and link.depth == 1:
            # As a message they would be stored, and sent again, with each `previous_response_id`.
            return self._model.caches_instructions and not self._is_chained
        return (block.role or "tools") in self._cache.marks
