"""The tools that changes are written with."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ctxaudit.catalog import Catalog
from ctxaudit.tokens import Counter, counter_for
from ctxaudit.tokens.blocks import BlockMaker
from ctxaudit.trace import EMPTY, Block, Call, Chain, Links, Options, Part, folding

# Given a block as the last link of its chain, what takes its place.
Rewrite = Callable[[Chain], Sequence[Block]]


class Editor:
    """Makes blocks and chains, each once, so that changed calls share as much as the originals."""

    def __init__(self, catalog: Catalog, tokenizer: str) -> None:
        self.catalog = catalog
        self._tokenizer = tokenizer
        self._links = Links()
        self._makers: dict[Counter, BlockMaker] = {}
        self._remarked: dict[tuple[Block, int | None], Block] = {}

    def counter(self, call: Call) -> Counter:
        return counter_for(self.catalog.of(call), call.api, self._tokenizer)

    def block(self, call: Call, part: Part) -> Block:
        """A part, counted for the call's model. Memoize it to have equal chains shared."""
        counter = self.counter(call)
        maker = self._makers.get(counter) or self._makers.setdefault(counter, BlockMaker(counter))
        return maker.make(part)

    def chain(self, blocks: Iterable[Block], after: Chain = EMPTY) -> Chain:
        return self._links.extend(after, blocks)

    def marked(self, block: Block, lifetime: int | None) -> Block:
        """The block with a cache marker of that lifetime, or with none."""
        if block.marker == lifetime:
            return block
        if (block, lifetime) not in self._remarked:
            self._remarked[block, lifetime] = replace(block, marker=lifetime)
        return self._remarked[block, lifetime]

    def mark_end(self, chain: Chain, lifetime: int | None) -> Chain:
        return self.chain([self.marked(chain.block, lifetime)], chain.parent) if chain else chain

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
        return edited._replace(counted=count._replace(head=head, tail=tail))
