"""Each kind of prompt file, to drafts."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ctxaudit.review.draft import Draft, DraftMessage
from ctxaudit.review.messages import ROLES, messages_in, tools_in
from ctxaudit.review.samples import sampled
from ctxaudit.review.slots import Fragment, Verbatim
from ctxaudit.review.source import sdks
from ctxaudit.review.templates.recognition import HANDLEBARS, JINJA
from ctxaudit.review.tracing import files, formats, handlebars, jinja, strings
from ctxaudit.review.tracing.tracer import Tracer
from ctxaudit.review.values import BadTemplate, TracedList, TracedMap, TracedText, Value, known
from ctxaudit.trace.rendering import FileLine

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)?---[ \t]*(\n|$)", re.DOTALL)
_PROMPTY_ROLE = re.compile(r"^[ \t#]*(system|user|assistant|developer)(\[.*\])?:[ \t]*$\n?", re.I)
_DOTPROMPT_ROLE = re.compile(handlebars.ROLE_MARK.format(r"(\w+)"))
_JINJA_TAG = re.compile(r"\{%-?\s*\w|\{\{-?\s*[\w.]+\s*[|(]")
_HANDLEBARS_TAG = re.compile(r"\{\{[~{]?\s*(?:[#>^]\s*\w|[A-Za-z_][\w.]*\s*~?\}\})")


def plain_template(tracer: Tracer, words: TracedText, values: TracedMap) -> Iterator[Draft]:
    """Jinja, Mustache or `str.format`: one text, taken for a system prompt."""
    file = words.fragments[0].at.file
    header, body = front_matter(words) if file.endswith(".md") else (TracedMap(), words)
    role = "user" if re.search(r"(?<![a-z])user[^/]*$", file) else "system"
    draft = _draft(file, _split(_rendered(tracer, body, values), _PROMPTY_ROLE, role))
    yield _configured(draft, header)


def prompty(tracer: Tracer, words: TracedText, values: TracedMap) -> Iterator[Draft]:
    header, body = front_matter(words)
    values = _with_samples(values, _get(header, "sample"))
    is_mustache = "mustache" in (
        known(_get(header, "template", "format")),
        known(_get(header, "template")),
    )
    rendered = (handlebars if is_mustache else jinja).render(tracer, body, values)
    draft = _draft(words.fragments[0].at.file, _split(rendered, _PROMPTY_ROLE, "system"))
    model = _get(header, "model")
    inner = (_get(model, key) for key in ("configuration", "parameters", "options"))
    _configured(draft, header, *inner)
    draft.model = draft.model or known(_get(model, "configuration", "name") or _get(model, "id"))
    yield draft


def dotprompt(tracer: Tracer, words: TracedText, values: TracedMap) -> Iterator[Draft]:
    header, body = front_matter(words)
    if not header.values and "{{role" not in body.outline:  # the suffix is used for any prompt
        yield from plain_template(tracer, words, values)
        return
    rendered = handlebars.render(
        tracer, body, _with_samples(values, _get(header, "input", "default"))
    )
    draft = _draft(words.fragments[0].at.file, _split(rendered, _DOTPROMPT_ROLE, "user"))
    yield _configured(draft, header, _get(header, "config"))


def github_prompt(tracer: Tracer, words: TracedText, values: TracedMap) -> Iterator[Draft]:
    data, at = _data(words), words.fragments[0].at
    values = _with_samples(values, _get(data, "testData"))
    messages = messages_in(tracer, _get(data, "messages"), "user", at)
    filled = [m._replace(words=handlebars.render(tracer, m.words, values)) for m in messages]
    yield _configured(_draft(at.file, filled), data, _get(data, "modelParameters"))


def promptfoo(tracer: Tracer, words: TracedText, values: TracedMap) -> Iterator[Draft]:
    """Each prompt, with the first provider and the tests' variables."""
    data, at = _data(words), words.fragments[0].at
    usual = sdks.fields_of(_get(data, "defaultTest", "vars"))
    cases = [
        TracedMap({**usual, **sdks.fields_of(_get(t, "vars"))})
        for t in _listed(_get(data, "tests"))
    ]
    for case in cases:
        case.values = {name: _referred(tracer, v, at) or v for name, v in case.values.items()}
    values = _with_samples(values, TracedList(tuple(cases)) if cases else TracedMap(dict(usual)))
    provider = next(iter(_listed(_get(data, "providers"))), None)
    name = known(_get(provider, "id") or provider)
    for entry in _listed(_get(data, "prompts")):
        entry = _get(entry, "raw") or _get(entry, "id") or entry
        for prompt in _promptfoo_prompts(tracer, entry, at):
            messages = messages_in(tracer, prompt, "user", at)
            filled = [m._replace(words=jinja.render(tracer, m.words, values)) for m in messages]
            first = next((m.words.fragments[0].at for m in messages), at)
            draft = replace(
                _configured(_draft(first.file, filled), _get(provider, "config")), at=first
            )
            draft.model = name.rpartition(":")[2] if name else None
            yield draft


def _promptfoo_prompts(tracer: Tracer, entry: Value, at: FileLine) -> Iterator[Value]:
    name = known(entry) or ""
    if not (name.startswith("file://") or re.fullmatch(r"[\w./*-]+\.\w{2,5}", name)):
        yield entry
        return
    pattern = tracer.repository.beside(at.file, name.removeprefix("file://"))
    matching = re.compile(re.escape(pattern).replace(r"\*\*/", "(?:.*/)?").replace(r"\*", "[^/]*"))
    found = sorted(filter(matching.fullmatch, tracer.repository.files))
    if re.search(r"\.(py|js|ts|[cm]js)(:\w+)?$", name) or not found:
        reason = (
            "a prompt that code makes is not run" if ":" in pattern or found else "no such file"
        )
        tracer.repository.skip(at.file, entry.fragments[0].at.line, f"{pattern}: {reason}")
        return
    for words in filter(None, (files.whole(tracer, file) for file in found)):
        if pattern.endswith((".json", ".yaml", ".yml")):
            yield _data(words)
        else:
            yield from (m.words for m in _split(words, re.compile(r"^(---)\n"), "user"))


def _referred(tracer: Tracer, value: Value, at: FileLine) -> TracedText | None:
    path = known(value) or ""
    file = tracer.repository.beside(at.file, path.removeprefix("file://"))
    return files.whole(tracer, file) if path.startswith("file://") else None


def front_matter(words: TracedText) -> tuple[TracedMap, TracedText]:
    found = _FRONT_MATTER.match(words.outline)
    if found is None:
        return TracedMap(), words
    lines = found[0].count("\n") + (not found[0].endswith("\n"))
    header = _data(TracedText(words.fragments[1 : lines - 1])) if lines > 2 else None
    return header if isinstance(header, TracedMap) else TracedMap(), TracedText(
        words.fragments[lines:]
    )


def _rendered(tracer: Tracer, words: TracedText, values: TracedMap) -> TracedText:
    text, file = words.outline, words.fragments[0].at.file if words.fragments else ""
    if file.endswith(JINJA) or (_JINJA_TAG.search(text) and not file.endswith(HANDLEBARS)):
        try:
            return jinja.render(tracer, words, values)
        except BadTemplate:
            if file.endswith(JINJA):
                raise
    if file.endswith(HANDLEBARS) or _HANDLEBARS_TAG.search(text):
        words = handlebars.render(tracer, words, values)
    return (
        words
        if file.endswith(HANDLEBARS)
        else formats.fill(tracer, words, formats.NAMED_SLOT, values)
    )


def _split(words: TracedText, marker: re.Pattern[str], role: str) -> list[DraftMessage]:
    """At each line that names a role."""
    parts: list[tuple[str, list[Fragment]]] = [(role, [])]
    for fragment in words.fragments:
        if isinstance(fragment, Verbatim) and (found := marker.fullmatch(fragment.text)):
            parts.append((ROLES.get(found[1].lower(), "user"), []))
        else:
            parts[-1][1].append(fragment)
    messages = (DraftMessage(role, strings.stripped(TracedText(each))) for role, each in parts)
    return [message for message in messages if message.words.fragments]


def _draft(file: str, messages: list[DraftMessage]) -> Draft:
    return Draft(file, FileLine(file, 1), "template", messages)


def _configured(draft: Draft, *tables: Value) -> Draft:
    settings = {key: value for table in tables for key, value in sdks.fields_of(table).items()}
    sending = sdks.Sending(TracedMap(settings))
    model, limit = known(sending.first(*sdks.MODELS)), sending.first(*sdks.LIMITS)
    draft.model = model.rpartition("/")[2] if model and "${" not in model else None
    draft.limit = limit if isinstance(limit, int) and limit > 0 else None
    draft.tools = tools_in(sending.first("tools"))
    return draft


def _with_samples(given: TracedMap, own: Value) -> TracedMap:
    return TracedMap(sampled(own).values | given.values)


def _data(words: TracedText) -> Value:
    try:
        return files.parsed(words.outline, words.fragments[0].at)
    except ValueError as error:
        raise BadTemplate(words.fragments[0].at, str(error)) from None


def _get(value: Value, *keys: str) -> Value:
    for key in keys:
        value = sdks.fields_of(value).get(key)
    return value


def _listed(value: Value) -> tuple[Value, ...]:
    return value.values if isinstance(value, TracedList) else (value,) * (value is not None)
