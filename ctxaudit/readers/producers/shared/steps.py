"""A trace is a tree of steps. Which of them are calls, and what was retrieved for each?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ctxaudit.readers.identity import is_placeholder
from ctxaudit.readers.interface import Json, Record, Skip, Transcript
from ctxaudit.readers.values import first, mappings, name, number
from ctxaudit.trace import Passage

_MOMENT = 1.0  # seconds that a step is taken to last when its end is not logged
_SCORES = ("score", "document.score", "metadata/score", "metadata/relevance_score")


@dataclass(eq=False)
class TraceStep:
    """A span, a run or an observation."""

    trace: str | None
    id: str | None
    parent: str | None
    time: float | None
    end: float | None = None
    name: str | None = None
    session: str | None = None
    project: str | None = None
    fields: Json = field(default_factory=dict)
    is_tool: bool = False
    call: Record | None = None
    reply_id: str | None = None
    documents: list[Passage] = field(default_factory=list)


class StepTree(Transcript):
    """A format's `step` makes a step of each of its objects."""

    def __init__(self, opening: Json) -> None:
        self._traces: dict[str | None, dict[object, TraceStep]] = {}

    def step(self, item: Json) -> TraceStep:
        raise NotImplementedError

    def add(self, line: int, item: Json) -> None:
        step = self.step(item)
        if step.call:
            step.call.line = line
        known = self._traces.setdefault(step.trace, {})
        earlier = known.get(step.id)
        if earlier is None or _fullness(step) > _fullness(earlier):
            known[step.id or step] = step

    def finish(self) -> Iterator[Record | Skip]:
        found = [step for trace in self._traces.values() for step in _calls(trace)]
        twins = _outer_twins(found)
        return (step.call for step in found if step.call and step not in twins)


def passages_of(items: Iterable[Any]) -> list[Passage]:
    passages = []
    for item in items:
        text = first(item, "page_content", "pageContent", "text", "content", "document.content")
        score, distance = number(first(item, *_SCORES)), number(first(item, "distance"))
        if isinstance(text, str):
            score = -distance if score is None and distance is not None else score
            passages.append(Passage(text, score, name(first(item, "id", "document.id"))))
    return passages


def documents_in(value: Any) -> list[Passage]:
    """A retriever's results come best first, so scores that rise are distances."""
    items = mappings(first(value, "documents", "output") or value)
    documents = passages_of(first(item, "kwargs", "document") or item for item in items)
    scores = [document.score for document in documents if document.score is not None]
    if len(set(scores)) > 1 and all(a <= b for a, b in pairwise(scores)):
        return [d if d.score is None else d._replace(score=-d.score) for d in documents]
    return documents


def _fullness(step: TraceStep) -> int:
    call = step.call
    return -1 if call is None else sum(map(bool, (call.request, call.response, call.usage)))


def _calls(trace: dict[object, TraceStep]) -> Iterator[TraceStep]:
    steps = sorted(trace.values(), key=lambda step: (step.time or 0, step.id or ""))
    wrapped = _wrapped(steps, trace)
    for outer, inner in wrapped.items():
        if len(calls := [step for step in inner if step not in wrapped]) == 1:
            _complete(calls[0], outer)
    sessions = {step.session for step in steps if step.session and step.trace}
    only_session = sessions.pop() if len(sessions) == 1 else None
    roots = [step for step in steps if step.trace and trace.get(step.parent) is None]
    roots = [step for step in roots if not step.call]  # they speak for the whole trace
    retrieved: list[Passage] = []
    for step in steps:
        retrieved = _with_new(retrieved, step.documents)
        call = step.call
        if call and step not in wrapped and "embed" not in (call.model or ""):
            call.time, call.identity = step.time, _identity(step, call)
            call.session = step.session or only_session
            for owner in (*roots, step):
                call.project = owner.project or call.project
                call.fields = call.fields | owner.fields
            call.retrieved, retrieved = retrieved, []
            yield step


def _with_new(known: list[Passage], found: list[Passage]) -> list[Passage]:
    """A retriever and its database log the same documents, and often only one has the scores."""
    if not found:
        return known
    scored = {str(document.stored) for document in found if document.score is not None}
    kept = [document for document in known if str(document.stored) not in scored]
    texts = {str(document.stored) for document in kept}
    return kept + [document for document in found if str(document.stored) not in texts]


def _wrapped(
    steps: list[TraceStep], trace: dict[object, TraceStep]
) -> dict[TraceStep, list[TraceStep]]:
    """Each layer of instrumentation logs a call again, around the last. A tool's calls are new."""
    wrapped: dict[TraceStep, list[TraceStep]] = {}
    for step in steps:
        seen = {step}
        outer = trace.get(step.parent) if step.call else None
        while outer and not outer.is_tool and outer not in seen:
            if outer.call:
                wrapped.setdefault(outer, []).append(step)
            seen.add(outer)
            outer = trace.get(outer.parent)
    return wrapped


def _outer_twins(steps: list[TraceStep]) -> set[TraceStep]:
    """Layers that do not know of each other log one call as siblings, or in separate traces.

    Mocks and recordings reuse reply ids, so twins must also run at once, under different names.
    """
    layers: dict[str, list[TraceStep]] = {}
    twins = set()
    for step in sorted(steps, key=lambda step: (step.time or 0, -(step.end or 0))):
        response = step.call and step.call.response
        reply_id = step.reply_id or name(first(response, "id", "responseId", "response_id"))
        if not reply_id or is_placeholder(reply_id):
            continue
        around = layers.setdefault(reply_id, [])
        if around and _is_during(step, around[-1]) and all(step.name != s.name for s in around):
            _complete(step, around[-1])
            twins.add(around[-1])
        else:
            around.clear()
        around.append(step)
    return twins


def _is_during(step: TraceStep, outer: TraceStep) -> bool:
    return bool(step.time and outer.time and step.time < (outer.end or outer.time + _MOMENT))


def _complete(inner: TraceStep, outer: TraceStep) -> None:
    """The innermost record is nearest to the wire, but may lack what a wrapper kept."""
    call, wrapper = inner.call, outer.call
    if call and wrapper:
        if call.request is None:
            call.request, call.api, call.gaps = wrapper.request, wrapper.api, wrapper.gaps
        for key in ("response", "usage", "model", "url", "tier", "session", "retrieved"):
            setattr(call, key, getattr(call, key) or getattr(wrapper, key))


def _identity(step: TraceStep, call: Record) -> str | None:
    """Two instrumentors may log one reply as sibling steps."""
    if step.trace and step.reply_id and not is_placeholder(step.reply_id):
        size = call.usage and (call.usage.input, call.usage.output)
        return f"reply {step.trace} {step.reply_id} {size}"
    return step.id and f"step {step.trace} {step.id} {step.time}"
