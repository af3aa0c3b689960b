"""What shows in the syntax alone: length / 4, and lists that are cut."""

import re
from collections.abc import Callable, Iterator

from ast_grep_py import SgNode

from ctxaudit.review.syntax.parsed import ParsedFile, parts, text_in
from ctxaudit.review.syntax.python import PythonFile
from ctxaudit.review.tracing.containers import CUTS
from ctxaudit.trace.rendering import Habit, Sign

_DIVISIONS = (
    r"/ ?(?:[34](?:\.\d+)?\b(?![/.\w])|[\w.]*(?i:per_?token))",
    r"/(?:(?<=\) /)|(?<=length /))/? [\w.]*[A-Z_]{3}",
    r">> ?2\b",
    r"\* ?0?\.25\b",
)
CHARACTERS_A_TOKEN = 3, 4.5

_FUNCTIONS = "function_definition", "function_declaration", "method_definition"
_LENGTH = re.compile(r"\blen\(|\.length\b|char(?!t)|(?:\b|_)len(?:gth)?\b|Length\b", re.IGNORECASE)
_TOKENS = re.compile(r"token|(?:\b|_)toks?(?:\b|_)", re.IGNORECASE)
_OTHER_TOKENS = re.compile(
    r"(?:access|auth|csrf|refresh|bearer|api|jwt|id|secret|session)_?token|token_(?:hex|bytes|url)"
    r"|base64|b64|padding|lexer",
    re.IGNORECASE,
)
_COUNTS_PROPERLY = re.compile(r"tiktoken|\.encode\(|tokenizer|token_counter|fall ?back", re.I)
_PRINTS = re.compile(r"\s*(?:print|console\.|(?:self\.|this\.)?_?log)", re.IGNORECASE)


def may_estimate(text: str) -> bool:
    """Parsing is slow beside searching, so only a file that passes this is parsed."""
    divisions = (found.start() for each in _DIVISIONS for found in re.finditer(each, text))
    return any(_TOKENS.search(text, max(0, start - 1500), start + 200) for start in divisions)


def length_estimates(parsed: ParsedFile, value_of: Callable[[str], object]) -> Iterator[Sign]:
    """`value_of` gives a constant of the file."""
    kind = "binary_operator" if isinstance(parsed, PythonFile) else "binary_expression"
    for node in parsed.root.find_all(kind=kind):
        operator, length = text_in(node, "operator"), text_in(node, "left")
        if operator not in ("/", "//", ">>", "*") or not _LENGTH.search(length):
            continue
        divisor = _divisor(operator, text_in(node, "right"), value_of)
        if not CHARACTERS_A_TOKEN[0] <= divisor <= CHARACTERS_A_TOKEN[1]:
            continue
        statement = next(each for each in node.ancestors() if _is_statement(each))
        function = next(filter(_is_function, node.ancestors()), None)
        said = _head(statement, node).replace(length, "")
        signature = function and (function.field("value") or function)
        said = said.replace(text_in(signature, "parameters"), "") if signature else said
        returns = "return" in statement.kind() or not text_in(statement, "body")
        context = f"{said} {text_in(function, 'name') if function and returns else ''}"
        is_of_words = "split(" in length or _TOKENS.search(length)
        if is_of_words or not _TOKENS.search(context) or _OTHER_TOKENS.search(context + length):
            continue
        around = function.text() if function else said
        is_harmless = _COUNTS_PROPERLY.search(around) or _PRINTS.match(said) or _handles(node)
        yield Sign(Habit.LENGTH_ESTIMATE, (parsed.at(node),), divisor, bool(is_harmless))


def _divisor(operator: str, right: str, value_of: Callable[[str], object]) -> float:
    try:
        number = float(right)
    except ValueError:
        named = value_of(right.rpartition(".")[2])
        guess = 4 if re.search("chars?_?per_?token", right, re.IGNORECASE) else 0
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


def _handles(node: SgNode) -> bool:
    return any(each.kind() in ("except_clause", "catch_clause") for each in node.ancestors())


def cut_lists(parsed: ParsedFile) -> set[str]:
    """The last names of the lists that something in the file shortens."""
    root = parsed.root
    cut = [match["L"] for way in CUTS[:-1] for match in root.find_all(pattern=f"$L.{way}($$$)")]
    if isinstance(parsed, PythonFile):
        deleted = (each for node in root.find_all(kind="delete_statement") for each in parts(node))
        cut += (each.field("value") or each for each in deleted)
    kind = "assignment" if isinstance(parsed, PythonFile) else "assignment_expression"
    for node in root.find_all(kind=kind):
        name, value = text_in(node, "left").removesuffix("[:]"), text_in(node, "right")
        if f"{name}[-" in value or f"{name}.slice(-" in value:
            cut += filter(None, [node.field("left")])
    return {each.text().removesuffix("[:]").rpartition(".")[2] for each in cut}
