"""Lists that something in a file may shorten, whether or not it was traced."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from ctxaudit.review.syntax.parsed import ParsedFile, parts, text_in
from ctxaudit.review.syntax.python import PythonFile
from ctxaudit.review.tracing.containers import CUTS

_ONLY_READS = re.compile(
    r"print|log|debug|info|save|write|dump|show|display|render|append|push|add|^set|store|persist",
    re.I,
)
_TAIL = re.compile(r"(\w+)(?:\[(?:-|len\()[^\]:]*:\]|\.slice\((?:-|[\w.]+\.length))")


def cut_lists(parsed: ParsedFile, sending: set[int]) -> set[str]:
    """Their last names. `sending` has the lines that are known to lead to a model."""
    names = [*_TAIL.findall(parsed.root.text()), *_deleted(parsed), *_rebuilt(parsed)]
    for call in parsed.root.find_all(kind=_kind(parsed, "call")):
        owner, _, method = text_in(call, "function").rpartition(".")
        names += [owner] * (method in CUTS and method != "clear")
        is_known = _ONLY_READS.search(method) or parsed.at(call).line in sending
        if not is_known and _is_a_statement(call):  # it is made for what it does to its arguments
            names += (each.text() for each in parts(call.field("arguments")))
    return {name.removesuffix("[:]").rpartition(".")[2] for name in names}


def _kind(parsed: ParsedFile, kind: str) -> str:
    return kind if isinstance(parsed, PythonFile) else f"{kind}_expression"


def _is_a_statement(call: SgNode) -> bool:
    around = next(each for each in call.ancestors() if not each.kind().startswith("await"))
    return around.kind() == "expression_statement"


def _deleted(parsed: ParsedFile) -> Iterator[str]:
    for node in (
        parsed.root.find_all(kind="delete_statement") if isinstance(parsed, PythonFile) else ()
    ):
        yield from (text_in(each, "value") for each in parts(node))


def _rebuilt(parsed: ParsedFile) -> Iterator[str]:
    """Set to something that is made from it, and is not it with more."""
    for node in parsed.root.find_all(kind=_kind(parsed, "assignment")):
        name, value = text_in(node, "left").removesuffix("[:]"), text_in(node, "right")
        grows = value.startswith(
            (f"{name} +", f"{name}+", f"[*{name},", f"[...{name},", f"{name}.concat")
        )
        if not grows and re.search(rf"(?<![\w.\"']){re.escape(name)}(?![\w\"'])", value):
            yield name
