"""Python."""

from typing import ClassVar

from ast_grep_py import SgNode

from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import NOTHING, Assignment, Constant, KeyValue, Node, Variable
from ctxaudit.review.syntax.parsed import ParsedFile, parts, text_in
from ctxaudit.review.values import TracedText


class PythonFile(ParsedFile):
    TRANSPARENT: ClassVar = {"expression_statement", "parenthesized_expression", "await", "yield"}
    TRANSPARENT |= {"as_pattern_target"}
    CONSTANTS: ClassVar = {"true": True, "false": False, "none": None}

    _integer = _float = ParsedFile.number
    _module = _block = _else_clause = _finally_clause = _with_clause = ParsedFile.each

    def _identifier(self, node: SgNode) -> Node:
        return Variable(node.text())

    def _attribute(self, node: SgNode) -> Node:
        return nodes.Member(self.field(node, "object"), text_in(node, "attribute"))

    def _subscript(self, node: SgNode) -> Node:
        owner, key = self.field(node, "value"), node.field("subscript")
        if key is None or key.kind() != "slice":
            return nodes.Subscript(owner, self.lower(key))
        bounds, colons = [NOTHING] * 3, 0
        for child in key.children():
            if child.kind() == ":":
                colons += 1
            else:
                bounds[colons] = self.lower(child)
        return nodes.Sliced(owner, *bounds[:2])

    def _string(self, node: SgNode) -> Node:
        start, *inside = node.children()
        prefix, found = start.text().lower(), list[Node]()
        for child in inside:
            if child.kind() == "interpolation":
                value, spec = self.field(child, "expression"), text_in(child, "format_specifier")
                found.append(nodes.Interpolation(value, self.at(child), spec))
            elif child.kind() == "string_content":
                text = child.text()
                text = text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text
                found.append(self.literal(text, self.at(child), is_raw="r" in prefix))
        return found[0] if len(found) == 1 else nodes.Concatenation(found)

    def _concatenated_string(self, node: SgNode) -> Node:
        return nodes.Concatenation(self.each(node))

    def _list(self, node: SgNode) -> Node:
        return nodes.ListLiteral(self.each(node))

    _tuple = _set = _expression_list = _pattern_list = _tuple_pattern = _list_pattern = _list

    def _list_splat(self, node: SgNode) -> Node:
        return nodes.Spread(self.each(node)[0])

    def _dictionary(self, node: SgNode) -> Node:
        return nodes.MapLiteral(self.each(node))

    def _pair(self, node: SgNode) -> Node:
        return KeyValue(self.field(node, "key"), self.field(node, "value"), self.at(node))

    def _keyword_argument(self, node: SgNode) -> Node:
        key = Constant(TracedText.of(text_in(node, "name"), self.at(node)))
        return KeyValue(key, self.field(node, "value"), self.at(node))

    def _dictionary_splat(self, node: SgNode) -> Node:
        return KeyValue(None, self.each(node)[0], self.at(node))

    def _call(self, node: SgNode) -> Node:
        inside = node.field("arguments")
        is_list = inside is not None and inside.kind() == "argument_list"
        given = self.each(inside) if is_list else [self.lower(inside)]
        options = nodes.MapLiteral([each for each in given if isinstance(each, KeyValue)])
        arguments = [each for each in given if not isinstance(each, KeyValue)]
        callee = self.field(node, "function")
        return nodes.Invocation(callee, arguments, options, self.at(node), self.last_line(node))

    def _binary_operator(self, node: SgNode) -> Node:
        left, right = self.field(node, "left"), self.field(node, "right")
        at = self.at(node.field("right") or node)
        return nodes.Operation(text_in(node, "operator").removesuffix("="), left, right, at)

    _boolean_operator = _binary_operator

    def _comparison_operator(self, node: SgNode) -> Node:
        left, right, *_ = self.each(node)
        operator = " ".join(child.text() for child in node.children() if not child.is_named())
        return nodes.Operation(operator, left, right, self.at(node))

    def _not_operator(self, node: SgNode) -> Node:
        return nodes.Operation("not", self.field(node, "argument"), NOTHING, self.at(node))

    def _unary_operator(self, node: SgNode) -> Node:
        operator, value = text_in(node, "operator"), self.field(node, "argument")
        return nodes.Operation(operator, Constant(0), value, self.at(node))

    def _conditional_expression(self, node: SgNode) -> Node:
        then, test, otherwise = self.each(node)
        return nodes.Conditional(test, then, otherwise)

    def _list_comprehension(self, node: SgNode) -> Node:
        item, clause, *more = parts(node)
        tests = [self.each(each)[0] for each in more if each.kind() == "if_clause"]
        target, source = self.field(clause, "left"), self.field(clause, "right")
        return nodes.Comprehension(self.lower(item), target, source, *tests[:1])

    _generator_expression = _list_comprehension

    def _assignment(self, node: SgNode) -> Node:
        value = self.field(node, "right") if node.field("right") else nodes.Opaque()
        return Assignment(self.field(node, "left"), value)

    def _named_expression(self, node: SgNode) -> Node:
        return Assignment(self.field(node, "name"), self.field(node, "value"))

    def _augmented_assignment(self, node: SgNode) -> Node:
        operation = self._binary_operator(node)
        return Assignment(operation.left, operation._replace(operator=text_in(node, "operator")))

    def _delete_statement(self, node: SgNode) -> Node:
        target = self.each(node)[0]
        owner = target.owner if isinstance(target, nodes.Subscript | nodes.Sliced) else target
        return nodes.Invocation(nodes.Member(owner, "pop"), (), nodes.NO_OPTIONS, self.at(node))

    def _global_statement(self, node: SgNode) -> Node:
        return nodes.Shared([name.text() for name in parts(node)])

    _nonlocal_statement = _global_statement

    def _return_statement(self, node: SgNode) -> Node:
        return nodes.Leave("return", next(iter(self.each(node)), NOTHING))

    def _raise_statement(self, node: SgNode) -> Node:
        return nodes.Leave("raise")

    def _break_statement(self, node: SgNode) -> Node:
        return nodes.Leave("break")

    _continue_statement = _break_statement

    def _if_statement(self, node: SgNode) -> Node:
        rest: list[Node] = []
        for clause in reversed([node, *node.field_children("alternative")]):
            if clause.kind() == "else_clause":
                rest = self.block(clause)
            else:
                then = self.block(clause.field("consequence"))
                rest = [nodes.Branch(self.field(clause, "condition"), then, rest)]
        return rest

    def _match_statement(self, node: SgNode) -> Node:
        cases = (self.block(case.field("consequence")) for case in parts(node.field("body")))
        return [nodes.Branch(nodes.Opaque(), body) for body in cases]

    def _for_statement(self, node: SgNode) -> Node:
        body = self.block(node.field("body"))
        return nodes.Loop(self.field(node, "left"), self.field(node, "right"), body)

    def _while_statement(self, node: SgNode) -> Node:
        return nodes.Loop(None, self.field(node, "condition"), self.block(node.field("body")))

    _try_statement = _with_statement = ParsedFile.each

    def _with_item(self, node: SgNode) -> Node:
        return self.field(node, "value")

    def _as_pattern(self, node: SgNode) -> Node:
        return Assignment(self.field(node, "alias"), self.each(node)[0])

    def _import_statement(self, node: SgNode) -> Node:
        found = []
        for name, alias in map(_aliased, node.field_children("name")):
            module = name if alias else name.partition(".")[0]
            found.append(Assignment(Variable(alias or module), self._module_named(module)))
        return found

    def _import_from_statement(self, node: SgNode) -> Node:
        module = self._module_named(text_in(node, "module_name"))
        names = [_aliased(name) for name in node.field_children("name")]
        found = [Assignment(Variable(alias or n), module._replace(name=n)) for n, alias in names]
        return found or Assignment(Variable(f"*{module.module}"), module)

    def _module_named(self, module: str) -> nodes.Imported:
        return nodes.Imported(module, None, self.file)

    def _decorated_definition(self, node: SgNode) -> Node:
        *decorators, _ = parts(node)
        definition = self.field(node, "definition")
        if isinstance(getattr(definition, "value", None), nodes.FunctionDefinition):
            definition.value.decorators = " ".join(each.text() for each in decorators)
        return definition

    def _function_definition(self, node: SgNode) -> Node:
        return Assignment(Variable(text_in(node, "name")), self._lambda(node))

    def _lambda(self, node: SgNode) -> Node:
        def lower() -> tuple[list[nodes.Parameter], list[Node]]:
            named = (p for p in parts(node.field("parameters")) if "separator" not in p.kind())
            body = self.block(node.field("body"))
            body = [nodes.Leave("return", body[0])] if node.kind() == "lambda" else body
            return [self._parameter_of(each) for each in named], body

        name, last = text_in(node, "name"), self.last_line(node)
        return nodes.FunctionDefinition(name, self.at(node), last, lower)

    def _parameter_of(self, node: SgNode) -> nodes.Parameter:
        written = node.text().partition("=")[0].partition(":")[0].strip()
        name = written.lstrip("*")
        default = self.field(node, "value") if node.field("value") else None
        return nodes.Parameter(
            Variable(name), default, written.removesuffix(name), declared=text_in(node, "type")
        )

    def _class_definition(self, node: SgNode) -> Node:
        name, bases = text_in(node, "name"), self.each(node.field("superclasses"))
        body = self.block(node.field("body"))
        return Assignment(Variable(name), nodes.ClassDefinition(name, bases, body))


def _aliased(node: SgNode) -> tuple[str, str]:
    return text_in(node, "name") or node.text(), text_in(node, "alias")
