"""Lines that take a length for a count of tokens."""

import re
from collections.abc import Callable, Iterator

from ast_grep_py import SgNode

from ctxaudit.review.syntax.parsed import ParsedFile, parts, text_in
from ctxaudit.review.syntax.python import PythonFile
from ctxaudit.trace.rendering import Habit, Sign

_DIVISIONS = (
    r"/ ?(?:[34](?:\.\d+)?\b(?![/.\w])|[\w.]*(?i:per_?token))",
    r"/(?:(?<=\) /)|(?<=length /))/? [\w.]*[A-Z_]{3}",
    r">> ?2\b",
    r"\* ?0?\.25\b",
    r"\* ?(?:4\b|[\w.]*(?i:per_?token))",
)
CHARACTERS_A_TOKEN = 3, 4.5
FALLBACK_LINES = 12  # between an estimate and the real count that it stands in for

_FUNCTIONS = "function_definition", "function_declaration", "method_definition"
_LENGTH = re.compile(r"\blen\(|\.length\b|char(?!t)|(?:\b|_)len(?:gth)?\b|Length\b", re.IGNORECASE)
_TOKENS = re.compile(r"token|(?:\b|_)toks?(?:\b|_)", re.IGNORECASE)
_CHARACTERS = re.compile(rf"{_LENGTH.pattern}|\[:|\.(?:slice|substring)\(", re.IGNORECASE)
_OTHER_TOKENS = re.compile(
    r"(?:access|auth|csrf|refresh|bearer|api|jwt|id|secret|session)_?token|token_(?:hex|bytes|url)"
    r"|base64|b64|padding|lexer",
    re.IGNORECASE,
)
_COUNTER = re.compile(
    r"tiktoken|tokenizer|enc\w*\.encode|(len|count|num)_?tokens|token_?count", re.I
)
_PRINTS = re.compile(r"\s*(?:print|console\.|(?:self\.|this\.)?_?log)", re.IGNORECASE)
_STATISTIC = re.compile(r"saved|saving|omitted|per_?sec", re.IGNORECASE)
_IN_A_STRING = {"interpolation", "template_substitution"}


def may_estimate(text: str) -> bool:
    """Parsing is slow beside searching, so only a file that passes this is parsed."""
    divisions = (found.start() for each in _DIVISIONS for found in re.finditer(each, text))
    return any(_TOKENS.search(text, max(0, start - 1500), start + 200) for start in divisions)


def length_estimates(parsed: ParsedFile, value_of: Callable[[str], object]) -> Iterator[Sign]:
    """`value_of` gives a constant of the file."""
    kind = "binary_operator" if isinstance(parsed, PythonFile) else "binary_expression"
    for node in parsed.root.find_all(kind=kind):
        operator, left, right = (text_in(node, name) for name in ("operator", "left", "right"))
        is_of_length = operator in ("/", "//", ">>", "*") and _LENGTH.search(left)
        if is_of_length and "split(" not in left and not _TOKENS.search(left):
            divisor, other_unit = _divisor(operator, right, value_of), _TOKENS
        elif operator == "*" and _TOKENS.search(left) and "len" not in left.lower():
            divisor, other_unit = _divisor("/", right, value_of), _CHARACTERS  # a budget, as text
        else:
            continue
        if CHARACTERS_A_TOKEN[0] <= divisor <= CHARACTERS_A_TOKEN[1]:
            yield from _estimate(parsed, node, divisor, other_unit)


def _estimate(
    parsed: ParsedFile, node: SgNode, divisor: float, unit: re.Pattern[str]
) -> Iterator[Sign]:
    """If its statement, or its function's name, says that the result is in that unit."""
    statement = next(each for each in node.ancestors() if _is_statement(each))
    function = next(filter(_is_function, node.ancestors()), None)
    said = _head(statement, node).replace(text_in(node, "left"), "")
    if function:
        said = said.replace(text_in(function.field("value") or function, "parameters"), "")
    is_its_result = function and not text_in(statement, "body")
    context = f"{said} {text_in(function, 'name') if function and is_its_result else ''}"
    if unit is _TOKENS and not any(
        each.kind().startswith("subscript") for each in node.ancestors()
    ):
        context += _explanation(statement, function)
    if unit.search(context) and not _OTHER_TOKENS.search(context + node.text()):
        is_shown = _PRINTS.match(said) or _STATISTIC.search(context) or _in_a_string(node)
        is_harmless = (
            is_shown or _is_only_shown(statement, function) or _is_fallback(node, function)
        )
        yield Sign(Habit.LENGTH_ESTIMATE, (parsed.at(node),), divisor, bool(is_harmless))


def _in_a_string(node: SgNode) -> bool:
    return any(each.kind() in _IN_A_STRING for each in node.ancestors())


def _explanation(statement: SgNode, function: SgNode | None) -> str:
    """The comment or docstring beside it, and what its result is compared with."""
    beside = statement.prev(), statement.next()
    notes = [e.text() for e in beside if e and e.text().startswith(("#", "//", "/*", '"""'))]
    uses = (each.parent() for each in _uses(statement, function))
    compared = [
        e.text() for e in uses if e and e.kind() in ("comparison_operator", "binary_expression")
    ]
    return " ".join(["", *notes, *compared])


def _uses(statement: SgNode, function: SgNode | None) -> list[SgNode]:
    """Of the variable that it sets."""
    first = next(iter(parts(statement)), statement)
    name = text_in(first, "left") or text_in(first, "name")
    names = function.find_all(kind="identifier") if function and name else []
    return [each for each in names if each.text() == name][1:]


def _is_only_shown(statement: SgNode, function: SgNode | None) -> bool:
    uses = _uses(statement, function)
    return bool(uses) and all(map(_in_a_string, uses))


def _is_fallback(node: SgNode, function: SgNode | None) -> bool:
    if any(each.kind() in ("except_clause", "catch_clause") for each in node.ancestors()):
        return True
    kind = "call" if node.kind() == "binary_operator" else "call_expression"
    calls, line = function.find_all(kind=kind) if function else [], node.range().start.line
    near = (call for call in calls if abs(call.range().start.line - line) <= FALLBACK_LINES)
    return any(_COUNTER.search(text_in(call, "function")) for call in near)


def _divisor(operator: str, right: str, value_of: Callable[[str], object]) -> float:
    try:
        number = float(right)
    except ValueError:
        named = value_of(right.rpartition(".")[2])
        guess = 4 * bool(re.search("CHARS?_PER_TOKEN", right))  # a variable may have been measured
        number = named if isinstance(named, int | float) else guess
    if operator == ">>":
        return 4 if number == 2 else 0
    return number if operator != "*" else 1 / number if number else 0


def _is_statement(node: SgNode) -> bool:
    return node.kind().endswith(
        ("statement", "declaration", "definition", "module", "program", "ERROR")
    )


def _is_function(node: SgNode) -> bool:
    value = node.field("value") or node.field("right")
    is_named_lambda = value is not None and value.kind() in (
        "arrow_function",
        "function_expression",
    )
    return node.kind() in _FUNCTIONS or is_named_lambda


def _head(statement: SgNode, node: SgNode) -> str:
    """The statement, as far as the line that the node ends on."""
    lines = node.range().end.line - statement.range().start.line + 1
    return " ".join(statement.text().split("\n")[:lines][-4:])
