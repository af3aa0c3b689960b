"""Drafts to a trace.

Each prompt is rendered twice, with other values in the slots that change. The first call only
warms the cache, so the second costs what a call does in steady traffic.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from ctxaudit import tokens
from ctxaudit.assembly.assemble import assemble
from ctxaudit.catalog import Catalog
from ctxaudit.config import Settings
from ctxaudit.errors import UsageError
from ctxaudit.readers import Reading, Record
from ctxaudit.readers.builder import CallBuilder
from ctxaudit.review import requests
from ctxaudit.review.draft import Draft
from ctxaudit.review.repository import Repository
from ctxaudit.trace import Call, Gap, Trace
from ctxaudit.trace.rendering import FileLine, Rendering

PRODUCER = "review"
USUAL_MODELS = {"anthropic": "claude-sonnet-4-5", "gemini": "gemini-2.5-flash", None: "gpt-4o"}


class Renderer:
    def __init__(self, repository: Repository, drafts: Sequence[Draft]) -> None:
        self._repository, self._drafts = repository, drafts
        self.assumed: set[str] = set()  # models that nothing named

    def trace(self, settings: Settings) -> Trace:
        drafts, self._catalog = self._drafts, Catalog(settings)
        try:
            tokenizer = tokens.resolve(settings.tokenizer)
        except UsageError as error:
            raise settings.error(("tokenizer",), str(error)) from None
        self._builder = CallBuilder(self._catalog, tokenizer, None)
        named = (d.model for d in drafts if d.kind != "instructions" and self._is_known(d.model))
        self._commonest = next((name for name, _ in Counter(named).most_common(1)), None)
        calls = [call for draft in drafts for call in self._calls(draft)]
        skipped = sorted(self._repository.skipped)
        return assemble(Reading(calls, skipped, tokenizer=tokenizer), self._catalog)

    def _is_known(self, model: str | None) -> bool:
        return model is not None and self._catalog.model(model).known

    def _model(self, draft: Draft) -> tuple[str, bool]:
        """And whether it is only assumed."""
        given, is_an_agents = self._catalog.settings.model, draft.kind == "instructions"
        if draft.model and not is_an_agents and (self._is_known(draft.model) or not given):
            return draft.model, False
        if given:
            return given, False
        usual = draft.model or USUAL_MODELS.get(draft.api if draft.api in USUAL_MODELS else None)
        return (self._commonest if draft.kind == "template" else None) or usual or "", True

    def _calls(self, draft: Draft) -> Iterator[Call]:
        model, is_assumed = self._model(draft)
        api = draft.api or self._catalog.model(model).api or "openai-chat"
        file = self._repository.shown(draft.at.file)
        signs = [s._replace(origins=tuple(map(self._shown, s.origins))) for s in draft.signs]
        if not draft.messages and not draft.tools:
            yield Call(
                file, draft.at.line, api, model, gaps=frozenset(Gap), producer=PRODUCER
            )._replace(prompt=draft.id, session=draft.id, rendering=Rendering(signs=signs))
            return
        self.assumed |= {model} if is_assumed else set()
        # A limit that suits the real model may be too high for an assumed one.
        limit = None if is_assumed else draft.limit
        gaps = _gaps(draft, limit)
        for is_warm_up in True, False:
            said = requests.rendered(draft, is_warm_up)
            body = requests.body(api, said, draft.tools or (), limit)
            if self._is_marked_for_it(draft, model):
                body["cache_control"] = {"type": "ephemeral"}
            record = Record(body | {"model": model}, api=api, line=draft.at.line, producer=PRODUCER)
            record.gaps, record.prompt, record.session = gaps, draft.id, draft.id + "?" * is_warm_up
            lines = {m.text: [(n, self._shown(at)) for n, at in m.lines] for m in said}
            call = self._builder.build(record, file)
            yield call._replace(left_out=is_warm_up, rendering=Rendering(lines, signs))

    def _is_marked_for_it(self, draft: Draft, model: str) -> bool:
        """A coding agent marks its own prompt."""
        return draft.kind == "instructions" and self._catalog.model(model).needs_markers

    def _shown(self, origin: FileLine) -> FileLine:
        return origin._replace(file=self._repository.shown(origin.file))


def _gaps(draft: Draft, limit: int | None) -> frozenset[Gap]:
    is_hidden = {
        Gap.MARKERS: not draft.shows_options,
        Gap.OPTIONS: not draft.shows_options,
        Gap.LIMIT: not limit and (bool(draft.limit) or not draft.shows_options),
        Gap.TOOLS: draft.tools is None,
    }
    return frozenset(gap for gap, hidden in is_hidden.items() if hidden)
