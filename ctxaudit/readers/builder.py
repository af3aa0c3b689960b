"""Records to calls. Logs are mostly resent text, so an item is parsed only when it is new."""

import gc
import marshal
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

from xxhash import xxh3_64_intdigest

from ctxaudit import apis
from ctxaudit.apis import Api, Response, Unreadable
from ctxaudit.catalog import Catalog
from ctxaudit.layout import find_layout
from ctxaudit.readers.limits import MAX_DEPTH, TOO_DEEP, too_deep
from ctxaudit.readers.record import Record, Thread
from ctxaudit.tokens import Counter, counter_for
from ctxaudit.tokens.blocks import BlockMaker
from ctxaudit.trace import (
    EMPTY,
    Block,
    Call,
    Chain,
    Gap,
    Kind,
    Layout,
    Links,
    Options,
    Part,
    Passage,
    Reply,
)

H = TypeVar("H", bound=Hashable)

# Past this many distinct blocks the memos start again, so that they never outweigh the calls.
MEMO_LIMIT = 200_000
# The last marshal format whose bytes depend on the value alone. It keeps key order.
_MARSHAL_VERSION = 2
# Blocks before the user's latest turn in which a call's retrieved passages are looked for.
_BEFORE_TURN = 4


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of lasting objects and no cycles, so collecting would find nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _Section:
    """Chains of one kind of item: tool entries, system elements or messages."""

    def __init__(self, parse: Callable[[Any], list[Part]], maker: BlockMaker) -> None:
        self._parse, self._maker = parse, maker
        self._blocks: dict[int, list[Block]] = {}
        self._located: dict[tuple[Block, Layout | None], Block] = {}
        self._links = Links()

    def extend(self, chain: Chain, items: Sequence[Any]) -> Chain:
        known, blocks = self._blocks, []
        for item in items:
            data = marshal.dumps(item, _MARSHAL_VERSION)
            key = xxh3_64_intdigest(data)
            if key not in known:
                if len(data) > MAX_DEPTH and too_deep(item):
                    raise Unreadable(TOO_DEEP)
                known[key] = _blocks(self._parse(item), self._maker)
            blocks += known[key]
        return self._links.extend(chain, blocks)

    def locate(self, chain: Chain, passages: Sequence[Passage]) -> Chain:
        """The chain with a call's own passages found in it, in and just before the latest turn."""
        depth = max(0, chain.turn.depth - _BEFORE_TURN)
        blocks = []
        for link in chain.since(depth):
            block = link.block
            layout = find_layout(block.part, passages)
            if layout != block.layout:
                block = self._located.setdefault((block, layout), replace(block, layout=layout))
            blocks.append(block)
        return self._links.extend(chain.cut(depth), blocks)


def _blocks(parts: Sequence[Part], maker: BlockMaker) -> list[Block]:
    return [
        maker.make(part if index else part._replace(opens=True)) for index, part in enumerate(parts)
    ]


class _Memo:
    """What has been read so far in one wire format with one counter."""

    def __init__(self, api: Api, counter: Counter) -> None:
        self.maker = BlockMaker(counter)
        self.tools = _Section(api.tool, self.maker)
        self.system = _Section(api.system, self.maker)
        self.messages = _Section(api.message, self.maker)
        self._threads: dict[Thread, Chain] = {}

    def history(self, thread: Thread | None) -> Chain:
        pending = []
        while thread is not None and thread not in self._threads:
            pending.append(thread)
            thread = thread.parent
        chain = EMPTY if thread is None else self._threads[thread]
        for step in reversed(pending):
            chain = self._threads[step] = self.messages.extend(chain, [step.message])
        return chain

    def forget_threads(self) -> None:
        self._threads.clear()


class CallBuilder:
    def __init__(self, catalog: Catalog, tokenizer: str, default_model: str | None) -> None:
        self._catalog, self._tokenizer, self._default_model = catalog, tokenizer, default_model
        self._memos: dict[tuple[str, Counter], _Memo] = {}
        self._shared: dict[Any, Any] = {}

    def end_file(self) -> None:
        for memo in self._memos.values():
            memo.forget_threads()

    def build(self, record: Record, file: str, producer: str) -> Call:
        """Raises `Unreadable` for a record that is not a call."""
        request = record.request
        named = record.model or apis.model_of(request, record.url)
        if record.api:
            api = apis.APIS[record.api]
        else:
            api = apis.detect(request, record.response, record.url, named or self._default_model)
        response = apis.read_response(api, record.response, record.status) or Response()
        host = _host(record.url)
        model = self._model(named, response.model, host)
        memo = self._memo(api, model, host)
        usage = record.usage or response.usage
        if request is None and usage is None and response.error is None:
            raise Unreadable("it has neither a prompt nor usage")

        sections = api.sections(request, host) if request is not None else apis.Sections((), (), ())
        options = api.options(request) if request is not None else Options()
        if tier := record.tier or response.tier:
            options = options._replace(tier=tier)
        passages = tuple(record.retrieved)
        gaps = record.gaps if request is not None else frozenset(Gap)
        system = memo.system.extend(EMPTY, sections.system)
        messages = memo.messages.extend(memo.history(record.thread), sections.messages)
        call = Call(
            file=file,
            line=record.line,
            api=api.name,
            model=sys.intern(model),
            host=host,
            tools=memo.tools.extend(EMPTY, sections.tools),
            system=memo.system.locate(system, passages) if passages else system,
            messages=memo.messages.locate(messages, passages) if passages else messages,
            options=self._share(options),
            reply=_reply(response, memo.maker),
            usage=usage,
            time=response.time if record.time is None else record.time,
            gaps=self._share(gaps),
            producer=producer,
            identity=record.identity,
            continues=sections.continues,
            estimate=record.estimate,
            retrieved=passages,
            correct=record.correct,
            window=record.window,
            session=record.session or "",
            prompt=record.prompt or "",
        )
        if request is None:
            return call
        whole = None if record.thread else request
        return call._replace(counted=self._share(memo.maker.counter.call(call, whole)))

    def _model(self, named: str | None, replied: str | None, host: str) -> str:
        """A deployment's or a router's name gives way to the model that the reply names."""
        given = [name for name in (named, replied) if name]
        known = [name for name in given if self._catalog.model(name, host).known]
        return (known or given or [self._default_model or "unknown"])[0]

    def _memo(self, api: Api, model: str, host: str) -> _Memo:
        counter = counter_for(self._catalog.model(model, host), api.name, self._tokenizer)
        memo = self._memos.get((api.name, counter))
        if memo is None or len(memo.maker) > MEMO_LIMIT:
            memo = self._memos[api.name, counter] = _Memo(api, counter)
        return memo

    def _share(self, value: H) -> H:
        shared: H = self._shared.setdefault(value, value)
        return shared


def _reply(response: Response, maker: BlockMaker) -> Reply | None:
    if not (response.parts or response.stop or response.id or response.error is not None):
        return None
    blocks = tuple(_blocks(response.parts, maker))
    framing = maker.counter.part(Part(Kind.TEXT, "assistant", opens=True)) if blocks else 0
    tokens = max(0, sum(block.tokens for block in blocks) - framing)
    return Reply(blocks, tokens, response.stop, response.id, response.error)


@lru_cache(1024)
def _host(url: str | None) -> str:
    return sys.intern(urlsplit(url).hostname or "") if url else ""
