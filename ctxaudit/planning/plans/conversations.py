"""A scenario as calls, made of stand-in text that has exactly the given sizes."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, time
from typing import Any

from ctxaudit.catalog import Catalog
from ctxaudit.changes import Editor
from ctxaudit.changes.cache.markers import place_markers
from ctxaudit.changes.side_calls import sized
from ctxaudit.planning.plans.scenario import Scenario
from ctxaudit.tokens import Counter
from ctxaudit.trace import EMPTY, Block, Call, Count, Kind, Layout, Options, Part, Reply, Span

TOKEN_LENGTH = 4
SECONDS_BETWEEN_STEPS = 5


class _ByLength:
    """A scenario's sizes include all framing, and hold for every model."""

    def text(self, text: str) -> int:
        return -(-len(text) // TOKEN_LENGTH)

    def part(self, part: Part) -> int:
        return 0 if part.deferred else self.text(part.text)

    def call(self, call: Call, body: dict[str, Any] | None = None) -> Count:
        return Count("given", exact=True)


class PlanEditor(Editor):
    _COUNTER = _ByLength()

    def __init__(self, catalog: Catalog) -> None:
        super().__init__(catalog, "estimate")

    def counter(self, call: Call) -> Counter:
        return self._COUNTER


def conversations(scenario: Scenario, editor: Editor, count: int, stuffed: int = 0) -> list[Call]:
    """Conversations of one shape, end to end, with `stuffed` more tokens in the system prompt."""
    builder, calls = _Builder(scenario, editor, stuffed), list[Call]()
    for session in range(count):
        start = (calls[-1].time or 0) + 1 if calls else _first_start(editor.catalog)
        for index, call in enumerate(builder.conversation(str(session), start)):
            number = len(calls)
            calls.append(call._replace(number=number, previous=number - 1 if index else None))
    return place_markers(calls, editor) if editor.catalog.of(calls[0]).needs_markers else calls


class _Builder:
    def __init__(self, scenario: Scenario, editor: Editor, stuffed: int) -> None:
        self._scenario, self._editor = scenario, editor
        api = editor.catalog.model(scenario.model).api
        options = Options(output_limit=scenario.output_limit or scenario.longest_reply)
        self._call = Call("", 0, api, scenario.model, options=options, window=scenario.window)
        instructions = self._block(Kind.TEXT, "system", "system", scenario.system_tokens)
        corpus = sized(editor, self._call, Part(Kind.TEXT, "system", "corpus", opens=True), stuffed)
        self._system = editor.chain(block for block in (instructions, corpus) if block.tokens)
        tools = scenario.tools
        names = [f"tool_{index:04}" for index in range(tools.count)]
        self._tools = editor.chain(
            self._block(Kind.TOOL, "", name, (tools.tokens + index) // tools.count, name=name)
            for index, name in enumerate(names)
        )
        self._used = names[: tools.used]

    def conversation(self, session: str, start: float) -> Iterator[Call]:
        scenario, chain = self._scenario, self._editor.chain
        system, now = chain(self._memory(session), self._system), start
        # Over many conversations every tool in use is called, however few steps one has.
        uses = tuple(self._block(Kind.TOOL_CALL, "assistant", "", 0, name=n) for n in self._used)
        call = self._call._replace(
            tools=self._tools, system=system, counted=Count("given", exact=True), session=session
        )
        history = EMPTY
        for turn in range(scenario.turns):
            tag = f"{session}t{turn}"
            history = chain([self._block(Kind.TEXT, "user", tag, scenario.query_tokens)], history)
            sent = chain(self._chunks(tag), history)
            for step in range(scenario.agent.steps):
                reply = Reply(tokens=scenario.agent.call_tokens)
                yield call._replace(messages=sent, reply=reply, time=now)
                exchange = self._exchange(f"{tag}s{step}")
                sent, history = chain(exchange, sent), chain(exchange, history)
                now += SECONDS_BETWEEN_STEPS
            reply = Reply(() if turn else uses, scenario.reply_tokens)
            yield call._replace(messages=sent, reply=reply, time=now)
            answer = self._block(Kind.TEXT, "assistant", tag, scenario.reply_tokens)
            history, now = chain([answer], history), now + scenario.seconds_between_turns

    def _memory(self, session: str) -> Iterator[Block]:
        if tokens := self._scenario.memory_tokens:
            block = self._block(Kind.TEXT, "system", f"{session}m", tokens)
            yield block._replace(layout=Layout(memory=(Span(0, block.length),)))

    def _chunks(self, tag: str) -> Iterator[Block]:
        retrieval = self._scenario.retrieval
        for index in range(retrieval.chunks):
            label = f"{tag}c{index}"
            block = self._block(Kind.DOCUMENT, "user", label, retrieval.chunk_tokens, opens=False)
            assert block.layout
            ranked = block.layout.chunks[0]._replace(score=1 / (index + 1))
            yield block._replace(layout=replace(block.layout, chunks=(ranked,)))

    def _exchange(self, tag: str) -> list[Block]:
        agent, name = self._scenario.agent, self._used[0] if self._used else ""
        return [
            self._block(Kind.TOOL_CALL, "assistant", tag, agent.call_tokens, name=name, ref=tag),
            self._block(Kind.TOOL_RESULT, "tool", tag, agent.result_tokens, ref=tag),
        ]

    def _block(self, kind: Kind, role: str, label: str, tokens: int, **fields: Any) -> Block:
        """Its text starts with the label, so that no cache takes it for another block."""
        length = tokens * TOKEN_LENGTH
        text = (f"{label} " * (length // (len(label) + 1) + 1))[:length]
        return self._editor.block(self._call, Part(kind, role, text, **{"opens": True, **fields}))


def _first_start(catalog: Catalog) -> float:
    """So that prices are the list's latest."""
    return datetime.combine(catalog.listed_on, time(12), UTC).timestamp()
