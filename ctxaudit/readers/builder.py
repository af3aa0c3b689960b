"""Records to calls."""

import re
import sys
from functools import cache, lru_cache, partial
from pathlib import PurePath
from typing import Any

from ctxaudit import apis
from ctxaudit.apis import Api, Response, Sections, Unreadable
from ctxaudit.apis.outcome import BACKGROUND, STANDARD
from ctxaudit.apis.settings import sampling_of
from ctxaudit.catalog import Catalog, Model, host_of
from ctxaudit.readers.fields import scalar_fields
from ctxaudit.readers.interface import Record
from ctxaudit.readers.memo import MEMO_LIMIT, Memo
from ctxaudit.readers.producers.shared.usage import IMPOSSIBLE, is_possible
from ctxaudit.tokens import Counter, counter_for
from ctxaudit.tokens.blocks import BlockMaker
from ctxaudit.trace import EMPTY, Call, Gap, Options, Passage, TextStore

NOTHING_TO_COUNT = "it has neither a prompt nor usage"
MANY_BLOCKS = 20_000
_NO_PROMPT = Sections((), (), ()), Options(), frozenset(Gap)
_TEXT_TYPES = frozenset({str, type(None)})


class CallBuilder:
    def __init__(self, catalog: Catalog, tokenizer: str, default_model: str | None) -> None:
        self._default_model = default_model
        self._model = cache(partial(_model, catalog, tokenizer))
        self._model_in = cache(partial(_model_in, catalog))
        self._memos: dict[tuple[str, Counter], Memo] = {}
        self._shared: dict[Any, Any] = {}
        self._texts = TextStore()
        self._last_given: object = None
        self._last_fields: tuple[tuple[str, str], ...] = ()

    @property
    def knows_much(self) -> bool:
        """Whether what it remembers, to know resent text again, takes much memory."""
        blocks = sum(len(memo.maker) for memo in self._memos.values())
        return blocks > MANY_BLOCKS or self._texts.is_half_full

    def end_file(self) -> None:
        for memo in self._memos.values():
            memo.end_file()

    def build(self, record: Record, file: str) -> Call:
        """Raises `Unreadable` for a record that is not a call."""
        request = record.request
        named = record.model or apis.model_of(request, record.url)
        if record.api:
            api = apis.APIS[record.api]
        else:
            api = apis.detect(request, record.response, record.url, named or self._default_model)
        response = apis.read_response(api, record.response, record.status) or Response()
        usage = record.usage or response.usage
        if request is None and usage is None and response.error is None and not response.parts:
            raise Unreadable(NOTHING_TO_COUNT)
        if not is_possible(usage, record):
            raise Unreadable(IMPOSSIBLE)

        host = _host(record.url) if record.url else ""
        names = (named, response.model) if named or response.model else (self._default_model,)
        if record.model_in_path and not any(names):
            names = (self._model_in(file),)
        model, facts, counter = self._model(names, host, api.name)
        memo = self._memo(api, counter)
        if request is None:
            sections, options, gaps = _NO_PROMPT
        else:
            sections, options, gaps = api.sections(request, host), api.options(request), record.gaps
        if record.tier or response.tier or response.region:
            options = _as_served(options, record.tier or response.tier, response.region)
        if options.effort and facts.cache and options.effort == facts.cache.default_effort:
            # In OpenAI's formats, a gateway takes any effort to turn thinking on.
            options = options if api.name.startswith("openai") else options._replace(effort=None)
        if usage and record.cost:
            usage = usage._replace(cost=usage.cost or record.cost)
        passages = tuple(map(self._kept, record.retrieved)) if record.retrieved else ()
        if len(self._shared) > MEMO_LIMIT:
            self._shared.clear()
        share = self._shared.setdefault  # one object for equal values
        options, sampling = share(options, options), sampling_of(request or {})
        project, upstream = record.project or "", response.upstream or ""
        session, prompt = record.session or "", record.prompt or ""
        if record.thread:
            system = memo.system.extend_held(EMPTY, sections.system)
            messages = memo.messages.extend_held(memo.history(record.thread), sections.messages)
        else:
            system = memo.system.extend(EMPTY, sections.system, passages)
            messages = memo.messages.extend(EMPTY, sections.messages, passages)
        reply = memo.reply(response)
        if reply and record.said:
            memo.heard(record.said, reply)
        call = Call(
            file=file,
            line=record.line,
            api=api.name,
            model=model,
            host=host,
            tools=memo.tools.extend(EMPTY, sections.tools) if sections.tools else EMPTY,
            system=system,
            messages=messages,
            options=options,
            reply=reply,
            usage=share(usage, usage),
            time=response.time if record.time is None else record.time,
            gaps=share(gaps, gaps),
            producer=record.producer,
            identity=record.identity,
            continues=sections.continues,
            sampling=share(sampling, sampling),
            estimate=record.estimate,
            retrieved=passages,
            correct=record.correct,
            expected=record.expected,
            fields=self._fields(record),
            project=share(project, project),
            subagent=record.subagent,
            window=record.window or options.window,
            upstream=share(upstream, upstream),
            after_unlogged=record.after_unlogged,
            session=share(session, session),
            prompt=share(prompt, prompt),
        )
        if request is None:
            return call
        counted = counter.call(call, None if record.thread else request)
        return call._replace(counted=share(counted, counted))

    def _kept(self, passage: Passage) -> Passage:
        return passage._replace(stored=self._texts.keep(str(passage.stored)))

    def _fields(self, record: Record) -> tuple[tuple[str, str], ...]:
        request = record.request or {}
        if not (record.fields or "metadata" in request or "user" in request):
            return ()
        asked: apis.Json = {key: request[key] for key in ("metadata", "user") if key in request}
        if (asked, record.fields) != self._last_given:  # a transcript's seldom change
            found = dict(scalar_fields(asked)) | dict(scalar_fields(record.fields))
            share = self._shared.setdefault
            fields = tuple([share(field, field) for field in sorted(found.items())])
            self._last_fields = share(fields, fields)
            # To Python 1 equals 1.0 and true, which are other values here.
            is_text = not asked and _TEXT_TYPES.issuperset(map(type, record.fields.values()))
            self._last_given = (asked, record.fields) if is_text else None
        return self._last_fields

    def _memo(self, api: Api, counter: Counter) -> Memo:
        memo = self._memos.get((api.name, counter))
        # Inside a transcript, a new memo would have to read its whole history again.
        if memo is None or (len(memo.maker) > MEMO_LIMIT and not memo.threads):
            memo = self._memos[api.name, counter] = Memo(api, BlockMaker(counter, self._texts.keep))
        return memo


def _as_served(options: Options, tier: str | None, region: str | None) -> Options:
    if tier and not (tier == STANDARD and (options.tier or "").startswith(BACKGROUND)):
        options = options._replace(tier=None if tier == STANDARD else tier)
    # A workspace can pin the region for requests that do not.
    return options._replace(region=region) if region else options


def _model(
    catalog: Catalog, tokenizer: str, names: tuple[str | None, ...], host: str, api: str
) -> tuple[str, Model, Counter]:
    """A deployment's or a router's name gives way to the model that the reply names."""
    given = [name for name in names if name]
    if len(given) == 2 and catalog.was_rerouted(given[0], given[1], host):
        del given[0]
    known = [name for name in given if catalog.model(name, host).known]
    name = (known or given or ["unknown"])[0]
    model = catalog.model(name, host)
    return sys.intern(name), model, counter_for(model, api, tokenizer)


def _model_in(catalog: Catalog, file: str) -> str | None:
    """The first known model in the name of a file or of its folders, as in `gpt-4o-airline`."""
    for part in PurePath(file).with_suffix("").parts[:-4:-1]:
        for phrase in part.split("_"):
            words = phrase.split("-")
            spans = ((a, b) for a in range(len(words)) for b in range(len(words), a, -1))
            for name in ("-".join(words[a:b]) for a, b in spans):
                if re.search(r"\d", name) and catalog.model(name, "").known:
                    return name
    return None


@lru_cache(1024)
def _host(url: str) -> str:
    return sys.intern(host_of(url))
