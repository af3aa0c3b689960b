"""Calls into code that is not in the repository: the few that matter, and all the rest."""

import re
from dataclasses import replace

from ctxaudit.review.slots import Filler, Provenance, judge
from ctxaudit.review.tracing import clocks, containers, files, formats, handlebars, jinja, strings
from ctxaudit.review.tracing.scopes import MISSING
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import (
    ANY_KEY,
    TracedList,
    TracedMap,
    TracedText,
    Unknown,
    Use,
    Value,
    known,
)

# These give back what they are given, in another form.
_REWORDS = re.compile(
    r"str|String|repr|int|round|floor|dumps?|stringify|format\w*|escape|quote|(from)?timestamp"
    r"|strftime|dedent|cleandoc|stripIndents?|outdent|list|tuple|sorted|from|deepcopy|copy|freeze"
)
_SHORTENS = re.compile(r"trim|trunc|compact|prune|summar|window|evict|compress|limit", re.I)


def call(tracer: Tracer, callee: Unknown, use: Use) -> Value:
    for understood in _on_data, _on_text, files.call:
        if (found := understood(tracer, callee, use)) is not MISSING:
            return found
    path, label = f"{callee.path}()", f"{callee.name}()"
    provenance = _provenance(tracer, callee, use)
    result = Unknown(path, provenance, label, callee, use.arguments, use.options.values, use.at)
    if _SHORTENS.search(callee.last) and isinstance(history := use.given(0), TracedList):
        history.is_cut = True
    reply = tracer.on_call(result, use.options, use.at)
    return reply or clocks.formatted(result, filter(None, map(known, use.arguments)))


def _provenance(tracer: Tracer, callee: Unknown, use: Use) -> Provenance:
    if filler := clocks.filler_of(callee.path, bool(use.arguments)):
        is_of_given_time = callee.path.endswith("time.strftime") and use.arguments[1:]
        if not is_of_given_time:
            return Provenance(filler, False, tracer.rounds, is_outside=filler is Filler.INPUT)
    given = [each for each in use.arguments if isinstance(each, Unknown)]
    if given and _REWORDS.fullmatch(callee.last):
        return given[0].provenance
    if callee.owner and callee.owner.provenance.filler in (Filler.CLOCK, Filler.ID, Filler.DATE):
        return callee.provenance
    is_tidied = callee.owner and not use.arguments
    if callee.owner and is_tidied and callee.last in ("strip", "trim", "lower", "json", "toString"):
        return callee.owner.provenance
    filler = judge(callee.last)
    return Provenance(filler if filler is Filler.CLOCK else Filler.STEADY, True, tracer.rounds)


def _on_data(tracer: Tracer, callee: Unknown, use: Use) -> Value:
    first = use.given(0)
    match callee.last, first:
        case "dict" | "namespace" | "Map" | "OrderedDict", None | TracedMap():
            return replace(use.variables, values=dict(use.variables.values), made_in=tracer.rounds)
        case "defaultdict", Unknown(path="list"):
            return TracedMap({ANY_KEY: TracedList(made_in=tracer.rounds)}, tracer.rounds)
        case "list" | "deque", None if "maxlen" not in use.options.values:
            return TracedList(made_in=tracer.rounds)
        case "list" | "tuple" | "sorted" | "from" | "copy" | "deepcopy" | "freeze", TracedList():
            return containers.chained(tracer, first)
        case "copy" | "deepcopy" | "freeze", TracedMap():
            return replace(first, values=dict(first.values))
        case "keys" | "values" | "entries", TracedMap() if first.values:
            return containers.view(first, callee.last)
        case "enumerate", TracedList():
            start = use.given(1, "start")
            counted = enumerate(first.values, start if isinstance(start, int) else 0)
            return TracedList(tuple(map(TracedList, counted)))
        case "range", int() if all(isinstance(each, int) for each in use.arguments):
            numbers = range(*use.arguments[:2])
            return TracedList(tuple(numbers[: tracer.max_turns + 1]))
        case "range", _:
            return TracedList((Unknown("index"),))
        case "cast", _:
            return use.given(1)
        case "field" | "Field", _ if not callee.path.startswith("z"):
            is_list = getattr(use.options.values.get("default_factory"), "path", "") == "list"
            return TracedList() if is_list else use.given(0, "default") or MISSING
        case "getenv", _ if use.given(1) is not None:
            return use.given(1)
    return MISSING


def _on_text(tracer: Tracer, callee: Unknown, use: Use) -> Value:
    first, name = use.given(0), callee.path.removesuffix(".default").rpartition(".")[2]
    match name, first:
        case "dedent" | "cleandoc" | "stripIndent" | "stripIndents" | "outdent", TracedText():
            return strings.dedented(first)
        case "str" | "String" | "indent", TracedText():
            return first
        case "dumps" | "stringify" | "dump", TracedList() | TracedMap():
            indent = use.given(2, "indent")
            return strings.dumped(
                tracer, first, use.at, indent if isinstance(indent, int) else None
            )
        case "render", TracedText():  # Mustache's
            values = use.given(1, "data")
            return handlebars.render(
                tracer, first, values if isinstance(values, TracedMap) else TracedMap()
            )
    made = callee if callee.path.endswith("compile()") else callee.owner
    template = made and made.path.endswith("()") and next(iter(made.arguments), None)
    if made and made.last == "get_template":
        template = files.read(tracer, template)
    if not made or not isinstance(template, TracedText):
        return MISSING
    if name in ("substitute", "safe_substitute"):
        return formats.dollars(tracer, template, use.variables)
    if name in ("render", "render_async"):
        return jinja.render(tracer, template, use.variables)
    return handlebars.render(tracer, template, use.variables) if made is callee else MISSING
