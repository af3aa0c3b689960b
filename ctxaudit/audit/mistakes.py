"""Finds what is wrong with a rule without running it, by following its names to the measures."""

import ast
import inspect
import re
from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, NamedTuple, get_args, get_origin

from jinja2 import TemplateSyntaxError, nodes

from ctxaudit.analysis.hits import Hits
from ctxaudit.audit.rule import Keys, Rule
from ctxaudit.audit.savings import Advice, Saving
from ctxaudit.errors import did_you_mean
from ctxaudit.language import ENVIRONMENT, Code
from ctxaudit.measures import MEASURES
from ctxaudit.measures.introspection import Measure, Regex, measures_of

OF_THE_REMEDY: dict[str, type] = {"saving": Saving, "remedy": Advice}
_HOLDERS = {holder: name for name, holder in (MEASURES | OF_THE_REMEDY | {"hits": Hits}).items()}


class Mistake(NamedTuple):
    keys: Keys
    message: str
    near: str = ""  # text that marks its line, in a value of several lines


def unknown(what: str, name: str, valid: Collection[str]) -> str:
    valid = [each for each in valid if not each.startswith("_")]
    choices = f" Choose from: {', '.join(sorted(valid))}." if valid else ""
    return f"there is no {what} '{name}'.{did_you_mean(name, valid) or choices}"


def mistakes(rule: Rule, rule_ids: Collection[str]) -> list[Mistake]:
    found = list(_unreadable(rule)) or list(_circular(rule)) or _Inspection(rule).run()
    for name in rule.let.keys() & rule.params.keys():
        found.append(Mistake(("let", name), f"'{name}' is a parameter already."))
    for index, name in enumerate(rule.silences):
        if name == rule.id or name not in rule_ids:
            others = set(rule_ids) - {rule.id}
            found.append(Mistake(("silences", index), unknown("other rule", name, others)))
    return [*found, *_misapplied(rule)]


def _unreadable(rule: Rule) -> Iterator[Mistake]:
    for keys, code in rule.code.items():
        try:
            _ = code.tree
        except TemplateSyntaxError as error:
            line = "".join(code.source.splitlines()[error.lineno - 1 : error.lineno]).strip()
            bare = "" if code.is_text or "{{" not in line else " An expression takes no braces."
            kind = "template" if code.is_text else "expression"
            problem = f"not a valid {kind}: {str(error.message).rstrip('.')}.{bare}"
            yield Mistake(keys, problem, line)


def _circular(rule: Rule) -> Iterator[Mistake]:
    needs = {name: sorted(code.names) for name, code in rule.let.items()}
    arguments = sorted(name for code in rule.change_params.values() for name in code.names)
    needs = dict.fromkeys(OF_THE_REMEDY, arguments) | needs
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        keys = ("let", circle[0]) if circle[0] in rule.let else ("remedy", "with")
        yield Mistake(keys, f"'{circle[0]}' depends on itself: {' -> '.join(circle)}.")


def _misapplied(rule: Rule) -> Iterator[Mistake]:
    if rule.change is None:
        return
    taken, what = rule.change.params, f"parameter of {rule.change.name} called"
    strangers = [name for name in rule.change_params if name not in taken]
    for name in strangers:
        yield Mistake(("remedy", "with", name), unknown(what, name, taken))
    for name, parameter in taken.items():
        if parameter.default is parameter.empty and not (strangers or name in rule.change_params):
            yield Mistake(("remedy",), f"{rule.change.name} needs '{name}' under 'with'.")
    for name, code in rule.change_params.items():
        keys, value = _stated(rule, ("remedy", "with", name), code.source.strip())
        if type(value) in (int, float) and value < 0:
            yield Mistake(keys, f"'{name}' of {rule.change.name} must be 0 or more, not {value}.")


def _stated(rule: Rule, keys: Keys, source: str) -> tuple[Keys, Any]:
    """Where an expression's value is written, and the value, if it is known without a log."""
    if source in rule.params:
        return ("params", source), rule.params[source]
    try:
        return keys, ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError):
        return keys, None


class _Inspection:
    """Works out the type of each expression as far as the measures declare it: else `None`."""

    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self._found: list[Mistake] = []
        self._types: dict[Keys, Any] = {}
        self._open: list[Keys] = []  # the value being read, after those that led to it

    def run(self) -> list[Mistake]:
        for keys in self._rule.code:
            kind = self._value(keys)
            if kind in MEASURES.values() and keys[0] != "let":
                choices = ", ".join(measures_of(kind))
                problem = f"'{_HOLDERS[kind]}' is a group. Add one of its measures: {choices}."
                self._found.append(Mistake(keys, problem))
            elif keys == ("evidence",) and kind in (int, float, bool, str):
                self._found.append(Mistake(keys, "evidence must be a measure that gives hits."))
        return self._found

    def _value(self, keys: Keys) -> Any:
        if keys not in self._types:
            self._open.append(keys)
            tree = self._code.tree
            root = tree if self._code.is_text else next(tree.find_all(nodes.Assign)).node
            self._types[keys] = self._type(root)
            self._open.pop()
        return self._types[keys]

    @property
    def _code(self) -> Code:
        return self._rule.code[self._open[-1]]

    def _report(self, message: str, near: str) -> None:
        self._found.append(Mistake(self._open[-1], message, near))

    def _type(self, node: nodes.Node) -> Any:
        match node:
            case nodes.Name(name=name):
                return self._variable(name) if name in self._code.names else None
            case nodes.Getattr():
                measure = self._measure(node)
                if measure and measure.signature:
                    call = f"{node.attr}({', '.join(measure.signature.parameters)})"
                    self._report(f"'{node.attr}' must be called: {call}.", node.attr)
                return measure.returns if measure and not measure.signature else None
            case nodes.Call(node=nodes.Getattr() as called):
                for argument in node.iter_child_nodes(exclude=("node",)):
                    self._type(argument)
                return self._call(node, called.attr, self._measure(called))
            case nodes.Filter(name=name) if name not in ENVIRONMENT.filters:
                self._report(unknown("filter", name, ENVIRONMENT.filters), name)
            case nodes.Test(name=name) if name not in ENVIRONMENT.tests:
                self._report(unknown("test", name, ENVIRONMENT.tests), name)
        kinds = [self._type(child) for child in node.iter_child_nodes()]
        if isinstance(node, nodes.Compare) and not {"in", "notin"} & {op.op for op in node.ops}:
            self._compared([node.expr, *(op.expr for op in node.ops)])
        alike = kinds[1:] if isinstance(node, nodes.CondExpr) else kinds
        joins = isinstance(node, nodes.Add | nodes.Or | nodes.CondExpr)
        return Hits if joins and all(kind is Hits for kind in alike) else None

    def _compared(self, sides: list[nodes.Expr]) -> None:
        kinds = [type(s.value) if isinstance(s, nodes.Const) else self._type(s) for s in sides]
        if str in kinds and (int in kinds or float in kinds):
            self._report("a number is compared with text. Write numbers without quotes.", "")

    def _variable(self, name: str) -> Any:
        rule = self._rule
        if name in rule.params:
            return None
        if name in rule.let:
            return self._value(("let", name))
        if name in OF_THE_REMEDY:
            if rule.change is None:
                self._report(f"'{name}' needs the rule to have a remedy.", name)
            return OF_THE_REMEDY[name]
        if name not in MEASURES:
            known = [*MEASURES, *rule.params, *rule.let, *(OF_THE_REMEDY if rule.change else [])]
            self._report(unknown("group or variable", name, known), name)
        return MEASURES.get(name)

    def _measure(self, node: nodes.Getattr) -> Measure | None:
        holder = self._type(node.node)
        if holder not in _HOLDERS:
            return None
        known = measures_of(holder)
        if node.attr not in known:
            what = f"measure of {_HOLDERS[holder]} called"
            self._report(unknown(what, node.attr, known), node.attr)
        return known.get(node.attr)

    def _call(self, node: nodes.Call, name: str, measure: Measure | None) -> Any:
        if measure is None or node.dyn_args or node.dyn_kwargs:
            return measure and measure.returns
        if measure.signature is None:
            self._report(f"'{name}' is a value: write it without brackets.", name)
            return measure.returns
        parameters = measure.signature.parameters
        named = {keyword.key: keyword.value for keyword in node.kwargs}
        if stranger := next((key for key in named if key not in parameters), None):
            self._report(unknown(f"parameter of {name} called", stranger, parameters), stranger)
            return measure.returns
        try:
            given: Mapping[str, Any] = measure.signature.bind(*node.args, **named).arguments
        except TypeError as error:
            self._report(f"{name}({', '.join(parameters)}): {error}.", name)
            return measure.returns
        for key, argument in given.items():
            self._argument(argument, parameters[key])
        return measure.returns

    def _argument(self, node: nodes.Node, parameter: inspect.Parameter) -> None:
        if isinstance(node, nodes.Const) and (problem := _unfit(node.value, parameter)):
            self._report(problem, str(node.value))
        name, params = node.name if isinstance(node, nodes.Name) else "", self._rule.params
        if name in params and (problem := _unfit(params[name], parameter)):
            self._found.append(Mistake(("params", name), problem))


def _unfit(value: Any, parameter: inspect.Parameter) -> str | None:
    wanted = parameter.annotation
    if wanted in (int, float) and type(value) not in (int, float):
        return f"'{parameter.name}' must be a number, not {value!r}."
    if get_origin(wanted) is Literal and value not in get_args(wanted):
        return unknown(parameter.name, str(value), get_args(wanted))
    if wanted == Regex:
        if "\b" in str(value):
            return r"in quotes, \b is a backspace. Write \\b, or put the pattern under 'params'."
        try:
            re.compile(value)
        except (re.error, TypeError, OverflowError) as error:
            return f"{value!r} is not a valid regular expression: {error}."
    return None
