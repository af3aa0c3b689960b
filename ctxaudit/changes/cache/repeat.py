"""The call that an application would make after the only one in a log."""

from ctxaudit.analysis.templates.template import Template
from ctxaudit.changes.editor import Editor
from ctxaudit.trace import Block, Call, Chain, Kind


def next_like(call: Call, editor: Editor) -> Call:
    """The same template, with another question and with its clocks and ids moved on."""
    template = Template([call])
    changed: dict[Chain, Block] = {}
    for run in reversed(template.system(call).filled + template.turn(call).fillings):
        block = changed.get(run.link, run.link.block)
        text = f"{block.text[: run.span.start]}~{block.text[run.span.start :]}"
        changed[run.link] = editor.block(call, block.part._replace(text=text))
    for link in [] if template.turn(call).fillings else call.messages.user_turn():
        other = ~link.block.digest
        changed[link] = link.block._replace(kind=Kind.OTHER, digest=other, opening=other)
    rewrite = editor.rewriter(lambda link: [changed.get(link, link.block)])
    later = editor.edit(call, system=rewrite(call.system), messages=rewrite(call.messages))
    return later._replace(number=call.number + 1, time=None)
