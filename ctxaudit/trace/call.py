"""One request to a model, and what came back."""

from enum import StrEnum
from typing import NamedTuple

from ctxaudit.trace.block import Block
from ctxaudit.trace.chain import EMPTY, Chain
from ctxaudit.trace.frozen import Frozen
from ctxaudit.trace.rendering import Rendering
from ctxaudit.trace.text import Stored


class Gap(StrEnum):
    """What a log does not show of a call. No rule may take it to be absent."""

    PROMPT = "prompt"  # all of it: the log holds usage only
    SYSTEM = "system prompt"
    TOOLS = "tool definitions"
    MARKERS = "cache markers"
    LIMIT = "output limit"
    OPTIONS = "request options"
    CONTENT = "some content"  # cut, redacted or held by the server
    EXACT_TEXT = "text as sent"  # rebuilt by the producer, so key order and edits are lost


class Usage(Frozen, frozen=True):
    """Tokens as billed. `None` is a figure that the log does not give."""

    input: int  # cache reads and writes included; 0 where only the output is given
    output: int | None = None  # reasoning included
    read: int | None = None
    write: int | None = None
    long_write: int | None = None  # the part of `write` made with the longer lifetime
    reasoning: int | None = None
    context: int | None = None  # the prompt's size, where `input` sums several server-side steps
    # The steps among them that compact the history or ask an advisor, each with its model:
    side_steps: tuple[tuple[str | None, "Usage"], ...] = ()
    has_fees: bool = False  # it shows audio or searches, which cost more than their tokens
    projected: bool = False  # by `fix` or `whatif`, for a request that was never sent
    is_share: bool = False  # an estimate: this call's part of a total that the log gives
    cost: int | None = None  # picodollars, as the provider or a router charged


class Doubt(NamedTuple):
    """Logged usage that cannot be true."""

    fault: str  # see assembly/usage.py
    logged: Usage


class Stop(StrEnum):
    END = "end"
    TOOL = "tool"
    LIMIT = "limit"
    WINDOW = "window"
    OTHER = "other"


class Reply(Frozen, frozen=True):
    blocks: tuple[Block, ...] = ()
    tokens: int = 0  # our own count
    stop: Stop | None = None
    id: str | None = None
    error: str | None = None  # set when the call was rejected: the provider's code and message
    model: str | None = None  # as the reply names it
    status: int | None = None  # HTTP, of a rejected call


class Options(Frozen, frozen=True, cache_hash=True):
    """The request's settings that bear on its size, its cache or its price."""

    output_limit: int | None = None
    tool_choice: str = "auto"  # auto, none, any or tool:NAME
    allowed_tools: tuple[str, ...] = ()  # the names that the tool choice narrows the list to
    parallel_tools: bool | None = None
    thinking: str | None = None  # JSON
    effort: str | None = None
    verbosity: str | None = None
    output_format: str | None = None  # JSON of {type, name?, schema?, strict?}
    cache_key: str | None = None
    auto_marker: int | None = None  # lifetime asked for by a top-level cache_control
    cache_lifetime: int | None = None  # asked for on a cache that needs no markers
    explicit_cache: bool = False  # only markers write the cache
    instructions: bool = False  # the first system block came as Responses `instructions`
    tier: str | None = None  # batch, flex, priority, fast or background-WINDOW
    region: str | None = None
    server_edits: bool = False  # the server may cut or compact the history
    server_state: bool = False  # part of the prompt is stored at the provider
    choices: int = 1  # replies asked for, each with the whole output limit
    window: int | None = None  # where the request sets it


class Sampling(NamedTuple):
    """Settings that tell two requests apart, and bear on neither size nor price."""

    temperature: float | None = None
    seed: int | str | None = None
    streams: bool = False


class Passage(Frozen, frozen=True):
    """What a retriever returned, whether or not it reached the prompt."""

    stored: Stored
    score: float | None = None  # higher is better; a distance is negated
    id: str | None = None


class Zones(NamedTuple):
    """Where a call's input tokens go."""

    system: int = 0
    tools: int = 0
    memory: int = 0
    retrieved: int = 0
    history: int = 0
    tool_results: int = 0
    query: int = 0
    unseen: int = 0


class Count(Frozen, frozen=True):
    """How a call was counted, and the tokens that belong to none of its blocks."""

    method: str = "none"
    exact: bool = False
    head: int = 0  # hidden prompts that precede the messages: for tools, for an output format
    tail: int = 0  # the reply's opening, less whatever the provider strips
    # Set by calibration against logged usage:
    scale: float = 1.0
    unseen_head: int = 0
    unseen_tail: int = 0
    added: int = 0  # of `head` and `tail`, what the host was found to add
    per_block: float = 0  # of that, to each block of the messages
    for_tools: int = 0  # and where there are tools


class Call(Frozen, frozen=True):
    """Logs hold millions of calls, and every change copies them: use `_replace`."""

    file: str
    line: int
    api: str
    model: str
    host: str = ""  # of the URL
    tools: Chain = EMPTY
    system: Chain = EMPTY
    messages: Chain = EMPTY
    options: Options = Options()
    counted: Count = Count()
    reply: Reply | None = None
    usage: Usage | None = None
    time: float | None = None  # epoch seconds, at the start of the call
    gaps: frozenset[Gap] = frozenset()
    producer: str = ""
    identity: str | None = None  # records that share it are one call, by their producer's rule
    continues: str | None = None  # id of the reply whose history the server puts first
    inherited: int = 0  # messages that came from there and are not in the body
    sampling: Sampling = Sampling()
    estimate: int | None = None  # the application's own count
    retrieved: tuple[Passage, ...] = ()
    correct: bool | None = None
    expected: tuple[str, ...] = ()  # the right answer, or several of which any will do
    fields: tuple[tuple[str, str], ...] = ()  # the log's other values, by dotted name
    project: str = ""  # a coding agent's working folder, or a trace's project or service
    subagent: bool = False
    window: int | None = None  # as the log gives it
    after_unlogged: bool = False  # it follows a compaction whose own call the log leaves out
    # Logged where the log names them, and completed by assembly:
    session: str = ""
    prompt: str = ""
    number: int = -1  # position in the trace; -1 for a call that a change added
    previous: int | None = None  # number of the call whose conversation this one carries on
    left_out: bool = False  # of reports, by --since, --until or --where; it is still replayed
    rendering: Rendering | None = None  # of a call that `review` made from files
    latency: float = 0  # seconds until the cache is taken to hold what it wrote
    upstream: str = ""  # the provider or deployment that a router chose
    charged_for: tuple[str, str | None] | None = None  # the model and tier of `usage.cost`
    doubt: Doubt | None = None  # set where `usage` is not what was logged

    @property
    def chains(self) -> tuple[Chain, Chain, Chain]:
        """In the order in which the model reads them."""
        return self.tools, self.system, self.messages

    def scaled(self, tokens: float) -> int:
        """A size in our own count, as the provider would bill it."""
        return round(tokens * self.counted.scale)

    def prefix_size(self, tokens: int) -> int:
        """As billed, the start of the prompt up to that many tokens of its blocks."""
        count = self.counted
        return round((count.head + tokens) * count.scale) + count.unseen_head

    @property
    def is_sent(self) -> bool:
        """False for the stand-in of code that has a habit, and makes no call."""
        return self.rendering is None or bool(self.rendering.lines or self.tools)

    @property
    def rejected(self) -> bool:
        return self.reply is not None and self.reply.error is not None

    @property
    def lifetime(self) -> int | None:
        """The cache lifetime that the request asks for, by an option or by its last marker."""
        if asked := self.options.cache_lifetime or self.options.auto_marker:
            return asked
        for chain in self.messages, self.system, self.tools:
            if chain.is_marked:
                return chain.block.marker or chain.marked.block.marker
        return None

    @property
    def is_marked(self) -> bool:
        has_markers = self.messages.is_marked or self.system.is_marked or self.tools.is_marked
        return self.options.auto_marker is not None or has_markers

    @property
    def own_tokens(self) -> int:
        """Our count of what the log shows, uncalibrated."""
        blocks = self.tools.tokens + self.system.tokens + self.messages.tokens
        return blocks + self.counted.head + self.counted.tail - self.counted.added

    @property
    def input_tokens(self) -> int:
        """The prompt's size: after calibration, the logged size wherever there is one."""
        count = self.counted
        blocks = self.tools.tokens + self.system.tokens + self.messages.tokens
        scaled = round((blocks + count.head + count.tail) * count.scale)
        return scaled + count.unseen_head + count.unseen_tail

    @property
    def output_tokens(self) -> int | None:
        if self.usage and self.usage.output is not None:
            return self.usage.output
        return self.reply.tokens * self.options.choices if self.reply else None

    @property
    def reply_tokens(self) -> int:
        """The size of one reply, where `output_tokens` is billed for several choices."""
        total, first = self.output_tokens or 0, self.reply.tokens if self.reply else 0
        return total if self.options.choices == 1 else max(total // self.options.choices, first)

    @property
    def zones(self) -> Zones:
        """Sums to `input_tokens`. What was retrieved for earlier turns is history by now."""
        count, system, messages = self.counted, self.system, self.messages
        now, earlier = messages.tally, messages.turn.tally
        memory = system.tally.memory + now.memory
        retrieved = system.tally.retrieved + now.retrieved - earlier.retrieved
        tools = self.tools.tokens + count.head if self.tools.depth else 0
        head = self.tools.tokens + count.head + system.tokens
        instructions = head - tools - system.tally.memory - system.tally.retrieved
        whole = self.own_tokens + count.added
        said = whole - instructions - tools - memory - retrieved - now.results
        has_history = messages.turn.depth or messages.asked.depth < messages.depth
        query = _query_tokens(messages) if has_history else said
        sizes = [instructions, tools, memory, retrieved, said - query, now.results, query]
        unseen = count.unseen_head + count.unseen_tail
        if count.scale != 1 or min(sizes) < 0:
            sizes = [round(size * count.scale) if size > 0 else 0 for size in sizes]
            sizes[sizes.index(max(sizes))] += self.input_tokens - unseen - sum(sizes)
        return Zones._make((*sizes, unseen))


def _query_tokens(messages: Chain) -> int:
    """The user's latest turn, without what was retrieved or recalled for it."""
    start, end = messages.turn, messages.asked
    added = end.tally.retrieved + end.tally.memory - start.tally.retrieved - start.tally.memory
    return end.tokens - start.tokens - added
