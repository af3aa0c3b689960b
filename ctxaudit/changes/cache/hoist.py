"""Moves what changes from call to call behind what does not."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from ctxaudit.analysis.cache.breaks import _instructs, kind_of_filling
from ctxaudit.analysis.cache.sources import SHARED_TOKENS
from ctxaudit.analysis.templates.shapes import Run, Shape
from ctxaudit.analysis.templates.template import Template
from ctxaudit.changes.cache.json_prompt import JsonPrompt, json_prompt_of
from ctxaudit.changes.cache.markers import place_markers, split_block
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Block, Call, Chain, Kind, Part


def hoist_fixed_text(calls: Sequence[Call], editor: Editor) -> list[Call]:
    """Move clocks, ids and other changing spans behind the fixed text and its cache marker."""
    template = _template(calls)
    moved, tails = _moved(calls, template.narrow, editor)
    if template.narrow is not template:  # then what a variant shares goes behind what all share
        within, (moved, firsts) = moved, _moved(moved, _template(moved), editor)
        if moved != within:
            editor.note("variants")
        tails = ["\n".join(filter(None, both)) for both in zip(firsts, tails, strict=True)]
    if all(new is old for new, old in zip(moved, calls, strict=True)):
        return moved
    marked = place_markers(moved, editor)
    return [_with_tail(call, tail, editor) for call, tail in zip(marked, tails, strict=True)]


def _template(calls: Sequence[Call]) -> Template:
    return Template([call for call in calls if not call.rejected] or calls)


def _moved(
    calls: Sequence[Call], template: Template, editor: Editor
) -> tuple[list[Call], list[str]]:
    """The calls, and for each the text that was taken out to be sent after its messages."""
    past_messages = _strands_messages(calls, template)
    replaced: dict[Chain, list[Block]] = {}
    systems: dict[Chain, Chain] = {}
    lifted: dict[Chain, str] = {}
    for call in calls:
        if call.system not in systems:
            systems[call.system], lifted[call.system] = _system(
                call, template, past_messages, editor
            )
        if template.turn(call).fillings:
            replaced |= _rearranged(call, template.turn(call), editor)
    rewrite = editor.rewriter(lambda link: replaced.get(link, [link.block]), keep_markers=False)
    moved = [
        editor.edit(call, system=systems[call.system], messages=rewrite(call.messages))
        for call in calls
    ]
    return moved, [lifted[call.system] for call in calls]


def _strands_messages(calls: Sequence[Call], template: Template) -> bool:
    """Whether a changing system prompt is followed by messages that would otherwise be cached."""
    if len(calls) == 1:
        return calls[0].messages.answered.tokens >= SHARED_TOKENS
    by_number = {call.number: call for call in calls}
    stranding = 0
    for before, call in pairwise(calls):
        before = by_number.get(-1 if call.previous is None else call.previous, before)
        if before.system.digest != call.system.digest:
            shared = call.messages.shared_with(before.messages).tokens
            stranding += max(shared, template.turn(call).fixed_tokens) >= SHARED_TOKENS
    return stranding * 4 >= len(calls)


def _text_of(runs: Sequence[Run]) -> str:
    return "\n".join(run.link.block.text[slice(*run.span)].strip() for run in runs)


def _kept(call: Call, runs: Sequence[Run], editor: Editor) -> list[Block]:
    """The runs' blocks, without their fillings."""
    blocks = []
    for link, group in groupby(runs, lambda run: run.link):
        spans = [run.span for run in group if run.fixed]
        if spans == [(0, link.block.length)]:
            blocks.append(link.block)
        elif spans:
            text = link.block.text
            blocks += split_block(call, link.block, [_joined(text, spans)], editor)
    return blocks


def _joined(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """A filling that ended a line leaves the line break behind."""
    joined = ""
    for start, end in spans:
        broken = joined and not joined.endswith("\n") and text[start - 1] == "\n"
        joined += ("\n" if broken else "") + text[start:end]
    return joined.lstrip("\n")


def _behind(call: Call, runs: Sequence[Run], editor: Editor, *, opens: bool) -> list[Block]:
    """The runs as blocks that follow others: text is joined, documents and media stay whole."""
    blocks = []
    for is_text, group in groupby(runs, lambda run: run.link.block.kind is Kind.TEXT):
        alike = list(group)
        joined = Part(Kind.TEXT, alike[0].link.block.role, _text_of(alike))
        parts = [joined] if is_text else [run.link.block.part for run in alike]
        blocks += [editor.block(call, part._replace(opens=opens, marker=None)) for part in parts]
    return blocks


def _system(call: Call, template: Template, lifts: bool, editor: Editor) -> tuple[Chain, str]:
    """The system prompt and, if it `lifts` them out, the text of its fillings."""
    shape = template.system(call)
    if not shape.is_filled:
        usual = template.in_usual_order(call.system)
        if usual.digest == call.system.digest:
            return call.system, ""
        editor.note("moved", "order")
        return usual, ""
    lifts = lifts and _can_be_lifted(shape)
    if found := _as_json(shape):
        link, json = found
        lifts = lifts and bool(json.steady and json.changing)
        text = json.written(json.steady if lifts else json.steady + json.changing)
        blocks = [*link.parent, *split_block(call, link.block, [text], editor)]
        blocks += (later.block for later in call.system.since(link.depth))
        lifted = json.written(json.changing) if lifts else ""
    elif lifts:
        blocks, lifted = _kept(call, [*shape.body, *shape.tail], editor), _text_of(shape.filled)
    elif shape.fillings:
        behind = _behind(call, [*shape.fillings, *shape.tail], editor, opens=True)
        blocks, lifted = _kept(call, shape.body, editor) + behind, ""
    else:
        return call.system, ""
    _note("after" if lifts else "system", shape, editor)
    if lifts and not _has_late_system_role(call) and (not blocks or _instructs_in(shape)):
        editor.note("demoted")
    return editor.chain(blocks), lifted


def _can_be_lifted(shape: Shape) -> bool:
    """A system prompt with no fixed text is another job's instructions, unless it is a clock."""
    if any(run.link.block.kind is not Kind.TEXT for run in shape.filled):
        return False
    has_fixed_text = any(run.fixed for run in (*shape.body, *shape.tail))
    return has_fixed_text or all(kind_of_filling(run) != "text" for run in shape.filled)


def _instructs_in(shape: Shape) -> bool:
    """By its words or, in any language, because most of the system prompt is that text."""
    own = sum(run.tokens for run in shape.filled if kind_of_filling(run) == "text")
    fixed = sum(run.tokens for run in (*shape.body, *shape.tail) if run.fixed)
    return own > fixed or any(map(_instructs, shape.filled))


def _note(place: str, shape: Shape, editor: Editor) -> None:
    if place not in editor.notes["moved"]:
        editor.note("moved", place)
        for run in shape.filled:
            editor.note("filling", kind_of_filling(run))


def _has_late_system_role(call: Call) -> bool:
    return call.api.startswith("openai")


def _rearranged(call: Call, shape: Shape, editor: Editor) -> dict[Chain, list[Block]]:
    """The whole turn takes the place of its first block."""
    _note("turn", shape, editor)
    if found := _as_json(shape):
        link, json = found
        text = json.written(json.steady + json.changing)
        return {link: split_block(call, link.block, [text], editor)}
    first, *rest = _kept(call, shape.body, editor)
    blocks = [editor.block(call, first.part._replace(opens=True)), *rest]
    blocks += _behind(call, [*shape.fillings, *shape.tail], editor, opens=False)
    links = list(dict.fromkeys(run.link for run in (*shape.body, *shape.tail)))
    return {link: [] for link in links} | {links[0]: blocks}


def _as_json(shape: Shape) -> tuple[Chain, JsonPrompt] | None:
    """The first block that is partly filling, if it is a JSON object."""
    link = shape.filled[0].link
    spans = [run.span for run in shape.filled if run.link is link]
    json = json_prompt_of(link.block.text, spans) if spans != [(0, link.block.length)] else None
    return (link, json) if json else None


def _with_tail(call: Call, text: str, editor: Editor) -> Call:
    """Text that is sent last and never stored in the history, so it costs the cache nothing."""
    if not text:
        return call
    own_message = _has_late_system_role(call)
    part = Part(Kind.TEXT, "system" if own_message else "user", text, opens=own_message)
    asked = next((k for k in call.messages.back() if k.block.role != "assistant"), call.messages)
    prefill = [editor.marked(link.block, None) for link in call.messages.since(asked.depth)]
    return editor.edit(call, messages=editor.chain([editor.block(call, part), *prefill], asked))
