"""The tools that changes are written with."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import TypeVar

from ctxaudit.analysis.log import Log
from ctxaudit.catalog import Catalog
from ctxaudit.layout.frames import layout_of
from ctxaudit.tokens import Counter, counter_for
from ctxaudit.tokens.blocks import BlockMaker
from ctxaudit.trace import (
    EMPTY,
    Block,
    Call,
    Chain,
    Evidence,
    Kind,
    Layout,
    Links,
    Options,
    Part,
    folding,
    grouped,
)

T = TypeVar("T")

# Given a block as the last link of its chain, what takes its place.
Rewrite = Callable[[Chain], Sequence[Block]]
Notes = dict[str, dict[Hashable, None]]  # by name, the values in the order of their noting


def in_groups(
    calls: Sequence[Call],
    key: Callable[[Call], Hashable],
    change: Callable[[list[Call]], Iterable[Call]],
) -> list[Call]:
    """Changes the calls of each key together, and keeps their order. The key None stays."""
    groups = grouped(calls, key)
    changed = {k: iter(group if k is None else change(group)) for k, group in groups.items()}
    keys = {id(call): k for k, group in groups.items() for call in group}
    return [next(changed[keys[id(call)]]) for call in calls]


def _moved_layout(call: Call, text: str, block: Block) -> Layout | None:
    """No label says what was learned or declared of chunks, so it goes with their text."""
    for link in (*call.system.back(), *call.messages.user_turn()):
        known = link.block.layout
        if known and known.chunks and known.evidence is not Evidence.LABELLED:
            start, end = known.chunks[0].whole.start, known.chunks[-1].whole.end
            if block.kind is Kind.TEXT and (at := text.find(link.block.text[start:end])) >= 0:
                chunks = [chunk.shifted(at - start) for chunk in known.chunks]
                memory = block.layout.memory if block.layout else ()
                return layout_of(text, chunks, memory, known.style, known.evidence)
    return None


class Editor:
    """Makes blocks and chains, each once, so that changed calls share as much as the originals."""

    def __init__(self, catalog: Catalog, tokenizer: str, log: Log | None = None) -> None:
        self.catalog = catalog
        self.log = log  # as it was, for a change that depends on the calls of other prompts
        self._tokenizer = tokenizer
        self._links = Links()
        self._makers: dict[Counter, BlockMaker] = {}
        self._remarked: dict[tuple[Block, int | None], Block] = {}
        self._spliced: dict[tuple[Chain, Chain], dict[Chain, Chain]] = {}
        self.notes: Notes = defaultdict(dict)

    def note(self, name: str, value: Hashable = True) -> None:
        """Tells the words and the risk of the change what it did."""
        self.notes[name][value] = None

    def analysis(self, calls: Sequence[Call], make: Callable[..., T], *keys: object) -> T:
        """`make(*keys)`. For calls as they were logged, the one that the measures have filled."""
        logged = self.log.trace.calls if self.log else ()
        are_logged = all(0 <= c.number < len(logged) and c is logged[c.number] for c in calls)
        return self.log.shared(make, *keys) if self.log and are_logged else make(*keys)

    def counter(self, call: Call) -> Counter:
        return counter_for(self.catalog.of(call), call.api, self._tokenizer)

    def block(self, call: Call, part: Part) -> Block:
        """A part, counted for the call's model. Memoize it to have equal chains shared."""
        counter = self.counter(call)
        maker = self._makers.get(counter) or self._makers.setdefault(counter, BlockMaker(counter))
        block = maker.make(part)
        has_chunks = call.system.tally.retrieved or call.messages.tally.retrieved
        layout = _moved_layout(call, part.text, block) if has_chunks else None
        return block._replace(layout=layout) if layout else block

    def reworded(self, call: Call, block: Block, text: str) -> Block:
        return self.block(call, block.rewritten(text))

    def chain(self, blocks: Iterable[Block], after: Chain = EMPTY) -> Chain:
        return self._links.extend(after, blocks)

    def marked(self, block: Block, lifetime: int | None) -> Block:
        """The block with a cache marker of that lifetime, or with none."""
        if block.marker == lifetime:
            return block
        if (block, lifetime) not in self._remarked:
            self._remarked[block, lifetime] = block._replace(marker=lifetime)
        return self._remarked[block, lifetime]

    def mark_end(self, chain: Chain, lifetime: int | None) -> Chain:
        return self.chain([self.marked(chain.block, lifetime)], chain.parent) if chain else chain

    def tool_list(self, tools: Iterable[Block], old: Chain) -> Chain:
        """The old list's marker goes on the last tool that can hold one: a deferred one cannot."""
        chain = self.chain(self.marked(tool, None) for tool in tools)
        last = next((link for link in chain.back() if not link.block.deferred), EMPTY)
        marker = next((link.block.marker for link in old.markers()[-1:]), None)
        return self.spliced(chain, last, self.mark_end(last, marker))

    def rewriter(self, rewrite: Rewrite, *, keep_markers: bool = True) -> Callable[[Chain], Chain]:
        """Rewrites chains block by block, visiting a shared link once.

        A marker stays where its block was, even when the block is replaced or dropped.
        """

        def step(done: Chain, link: Chain) -> Chain:
            blocks = rewrite(link)
            if done is link.parent and len(blocks) == 1 and blocks[0] is link.block:
                return link
            done = self.chain(blocks, done)
            lost = keep_markers and link.block.marker and not any(b.marker for b in blocks)
            return self.mark_end(done, link.block.marker) if lost else done

        return folding(step, EMPTY)

    def pruner(self, revise: Callable[[Chain], Block | None]) -> Callable[[Chain], Chain]:
        """A rewriter that may drop a block. What is left of its message is still a message."""
        revise = cache(revise)

        def rewrite(link: Chain) -> list[Block]:
            block = revise(link)
            earlier = takewhile(lambda k: k.items == link.items, link.parent.back())
            if block and not block.opens and not any(map(revise, earlier)):
                block = block._replace(opens=True)
            return [block] if block else []

        return self.rewriter(rewrite)

    def revised(
        self, calls: Iterable[Call], revise: Callable[[Call, Chain], Block]
    ) -> Iterator[Call]:
        """Each block of the system text and the messages, as the first call to send it has it
        revised. Signed thinking stays, as in an application that had made the edit from the start.
        """
        rewrite = self.rewriter(lambda link: [revise(call, link)])
        for call in calls:
            yield self.edit(call, system=rewrite(call.system), messages=rewrite(call.messages))

    def spliced(self, chain: Chain, cut: Chain, head: Chain) -> Chain:
        """The chain with `head` in place of its prefix `cut`, visiting a shared link once."""
        made = self._spliced.get((cut, head)) or self._spliced.setdefault((cut, head), {cut: head})
        pending = []
        while chain.depth and chain not in made:
            pending.append(chain)
            chain = chain.parent
        done = made[chain]
        for link in reversed(pending):
            done = made[link] = self._links.link(done, link.block)
        return done

    def edit(
        self,
        call: Call,
        *,
        tools: Chain | None = None,
        system: Chain | None = None,
        messages: Chain | None = None,
        options: Options | None = None,
    ) -> Call:
        """The call with other sections or options, and the tokens outside its blocks recounted."""
        tools = call.tools if tools is None else tools
        system = call.system if system is None else system
        messages = call.messages if messages is None else messages
        options = options or call.options
        is_same = tools is call.tools and system is call.system and messages is call.messages
        if is_same and options == call.options:
            return call
        edited = call._replace(tools=tools, system=system, messages=messages, options=options)
        # By difference, to keep any correction that a whole-request count made.
        counter, count = self.counter(call), call.counted
        old, new = counter.call(call), counter.call(edited)
        head, tail = count.head + new.head - old.head, count.tail + new.tail - old.tail
        if count.per_block or count.for_tools:
            to_head = max(-head, count.for_tools * (bool(tools) - bool(call.tools)))
            to_tail = round(count.per_block * (messages.depth - call.messages.depth))
            count = count._replace(added=count.added + to_head + to_tail)
            return edited._replace(counted=count._replace(head=head + to_head, tail=tail + to_tail))
        if (head, tail) == (count.head, count.tail):
            return edited
        return edited._replace(counted=count._replace(head=head, tail=tail))
