"""Finds the calls to a model in a repository's code, and traces each from where it begins."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from ctxaudit.review.draft import Draft
from ctxaudit.review.repository import Repository
from ctxaudit.review.slots import Verbatim
from ctxaudit.review.source import cuts, estimates, mentions, sdks
from ctxaudit.review.source.capture import Capture, capture, growing_history, input_cap
from ctxaudit.review.syntax.nodes import FunctionDefinition
from ctxaudit.review.tracing.interpreter import Interpreter
from ctxaudit.review.tracing.modules import GRAMMARS
from ctxaudit.review.tracing.scopes import Blueprint, Closure
from ctxaudit.review.values import TracedMap, Unknown
from ctxaudit.trace.rendering import FileLine

MAX_STEPS = 20_000  # for one function and all that it calls
MAX_TURNS = 200
MAX_CALLERS = 3  # levels above a function that only passes its prompt on
MAX_HEIRS = 8  # subclasses of a class that sends one
MANY_TOOLS = 8
LONGEST_LINE = 300  # on average: a file with longer ones is minified
_NOT_SHIPPED = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|vendor|third_party)/|(^|/)(test_[^/]*|conftest\.py)$"
    r"|([._](test|spec|min|bundle)|\.d)\.\w+$"
)


def is_code(repository: Repository, file: str) -> bool:
    """Of the application itself: a test, or a bundle, is read only if it is named."""
    if posixpath.splitext(file)[1] not in GRAMMARS:
        return False
    return file in repository.named or not _NOT_SHIPPED.search(repository.within(file))


def drafts_in_code(repository: Repository) -> list[Draft]:
    return _CodeSearch(repository).drafts()


class _CodeSearch:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._tracer = Interpreter(repository, MAX_STEPS, MAX_TURNS)
        self._tracer.on_call = self._on_call
        self._captures: list[Capture] = []
        self._traced: set[tuple[FunctionDefinition, int]] = set()  # with each line wanted of it
        self._texts = dict(self._code())

    def _code(self) -> Iterator[tuple[str, str]]:
        for file in self._repository.reviewed:
            text = self._repository.text(file) if is_code(self._repository, file) else None
            if text and (len(text) < 50_000 or len(text) < LONGEST_LINE * text.count("\n")):
                yield file, text

    def drafts(self) -> list[Draft]:
        estimating, wanted = [], self._tracer.relevance.lines
        for file, text in self._texts.items():
            if lines := mentions.sending_lines(text):
                wanted[file].update(lines)
        for file in list(wanted):
            self._trace_lines(file, wanted[file])
        for file, text in self._texts.items():
            if estimates.may_estimate(text):
                estimating += self._estimates(file)
        done = 0
        for _ in range(MAX_CALLERS):
            hollow = {c.stack[0] for c in self._captures[done:] if c.is_hollow and c.stack}
            done = len(self._captures)
            for function in sorted(hollow, key=lambda each: each.at):
                self._trace_callers(function)
        own = [each for each in self._captures if each.draft.at.file in self._texts]
        return _distinct(own) + estimating

    def _on_call(self, call: Unknown, options: TracedMap, at: FileLine) -> Unknown | None:
        sending = sdks.sending(call, options)
        if sending is None:
            return None
        self._captures.append(found := capture(self._tracer, sending, at))
        outermost = found.stack[0] if found.stack else None
        file = outermost.at.file if outermost else at.file
        found.draft.id = f"{file}:{outermost.name}" if outermost and outermost.name else file
        if outermost and file != at.file:
            found.draft.at = outermost.at
        return Unknown("reply") if sending.is_certain else None

    def _trace_lines(self, file: str, lines: set[int]) -> None:
        """Traces the file's top level, and each function that holds one of the lines."""
        first, tracer = len(self._captures), self._tracer
        tracer.used, tracer.comparisons = set(), []
        if not lines <= tracer.relevance.lines[file]:
            functions = [each.definition for each in tracer.modules.functions.get(file, ())]
            if any(not any(each.spans(line) for each in functions) for line in lines):
                tracer.modules.forget(file)
            tracer.relevance.lines[file] |= lines
        tracer.modules.load(file)
        self._add_signs(self._captures[first:])
        self._trace_among(tracer.modules.functions[file], lines)

    def _trace_among(self, closures: Iterable[Closure], lines: set[int]) -> None:
        for closure in closures:
            function = closure.definition
            wanted = {(function, line) for line in lines if function.spans(line)}
            if wanted <= self._traced:
                continue
            self._traced |= wanted
            first = len(self._captures)
            self._trace(closure, closure.owner, lines)
            found = self._captures[first:]
            if (
                closure.owner
                and found
                and all(each.draft.fixed_length < sdks.MIN_INSTRUCTIONS for each in found)
            ):
                for heir in self._heirs(closure.owner):
                    self._trace(closure, heir, lines)

    def _trace(self, closure: Closure, kind: Blueprint | None, lines: set[int]) -> None:
        """With the functions inside it, while its variables still stand."""
        tracer, function = self._tracer, closure.definition
        mark, first, defined = len(tracer.journal), len(self._captures), len(tracer.closures)
        tracer.steps, tracer.used, tracer.comparisons = 0, set(), []
        with tracer.as_far_as_it_goes(function.at):
            has_self = kind and "staticmethod" not in function.decorators
            this = tracer.specimen(kind) if kind and has_self else None
            tracer.enter_from_outside(closure._replace(this=this))
        self._add_signs(self._captures[first:])
        inner = [c for c in tracer.closures[defined:] if c.definition.at.file == function.at.file]
        del tracer.closures[defined:]
        self._trace_among(inner, lines)
        tracer.journal.undo(mark)

    def _heirs(self, base: Blueprint) -> list[Blueprint]:
        """Its subclasses, which may have the prompt that it only sends."""
        marks = f"({base.name})", f"extends {base.name} "
        files = [file for file, text in self._texts.items() if marks[0] in text or marks[1] in text]
        defined = (
            v for file in files[:MAX_HEIRS] for v in self._tracer.modules.load(file).names.values()
        )
        return [each for each in defined if isinstance(each, Blueprint) and base in each.bases][
            :MAX_HEIRS
        ]

    def _trace_callers(self, function: FunctionDefinition) -> None:
        if not function.name or function.name.startswith("__"):
            return
        path = posixpath.splitext(function.at.file)[0]
        module = posixpath.basename(path.removesuffix("/__init__").removesuffix("/index"))
        for file, text in self._texts.items():
            lines = mentions.calling_lines(function.name, text)
            if lines and (file == function.at.file or module in text or len(function.name) > 8):
                self._trace_lines(file, lines)

    def _add_signs(self, captures: Sequence[Capture]) -> None:
        parse, sending = self._tracer.modules.parse, self._tracer.relevance.lines
        for found in captures:
            if found.history and any(growing_history(found, set())):
                files = {found.site.file, found.draft.at.file}
                cut = (cuts.cut_lists(parse(file), sending[file]) for file in files)
                found.draft.signs += growing_history(found, set().union(*cut))
            if found.is_certain:
                found.draft.signs += input_cap(self._tracer.comparisons)
            found.history = None

    def _estimates(self, file: str) -> list[Draft]:
        modules = self._tracer.modules

        def value_of(name: str) -> object:
            return modules.look_up(modules.load(file), name)

        signs = estimates.length_estimates(modules.parse(file), value_of)
        return [Draft(f"{file}:estimate", sign.origins[0], "code", signs=[sign]) for sign in signs]


def _distinct(captures: Sequence[Capture]) -> list[Draft]:
    """One draft for each prompt, however many ways lead to it: the one that shows the most."""

    def merit(found: Capture) -> tuple[object, ...]:
        draft = found.draft
        shown = found.is_certain, not found.is_hollow, bool(found.stack), -len(found.stack)
        return *shown, draft.fixed_length, len(draft.tools or ())

    kept: dict[tuple[object, object], Draft] = {}
    sites: dict[FileLine, Draft] = {}
    signs: set[object] = set()
    for found in sorted(captures, key=merit, reverse=True):
        draft, essence = found.draft, _essence(found)
        key = essence, _faults(draft)
        if found.is_hollow or not found.is_certain:  # a call that is seen whole knows better
            key = next((known for known in kept if known[0] == essence), key)
        is_passage = found.is_hollow and draft.fixed_length < sdks.MIN_INSTRUCTIONS
        is_whole = found.is_certain and draft.model and draft.messages and not found.is_hollow
        is_telling = is_whole or draft.fixed_length or draft.signs or draft.tools
        if is_telling and key not in kept and not (is_passage and found.site in sites):
            kept[key] = sites[found.site] = draft
        same = kept.get(key) or sites.get(found.site)
        new = [sign for sign in draft.signs if (sign.habit, sign.origins[:2]) not in signs]
        signs.update((sign.habit, sign.origins[:2]) for sign in new)
        if same:
            same.signs = new if same is draft else same.signs + new
            same.files |= draft.files
    return sorted(kept.values(), key=lambda draft: draft.at)


def _essence(found: Capture) -> object:
    """Prompts are one when their longest text is put together in the same way."""
    draft = found.draft
    if draft.fixed_length < sdks.MIN_INSTRUCTIONS:
        lines = frozenset(each.at for each in draft.fragments if isinstance(each, Verbatim))
        return lines, found.site
    longest = max((message.words for message in draft.messages), key=lambda words: words.size)
    return frozenset(each.at for each in longest.fragments if isinstance(each, Verbatim))


def _faults(draft: Draft) -> object:
    """What may make one use of a text worse than another: slots ahead of it, and many tools."""
    fragments = list(draft.fragments)
    end = max(range(len(fragments)), key=lambda n: len(fragments[n].text or ""), default=0)
    ahead = (each for each in fragments[:end] if not isinstance(each, Verbatim))
    changing = frozenset(slot.at for slot in ahead if slot.provenance.filler.changes)
    return changing, len(draft.tools or ()) >= MANY_TOOLS
