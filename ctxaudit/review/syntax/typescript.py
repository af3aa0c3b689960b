"""TypeScript and JavaScript."""

from typing import ClassVar

from ast_grep_py import SgNode

from ctxaudit.review.syntax import nodes
from ctxaudit.review.syntax.nodes import NOTHING, Assignment, Constant, KeyValue, Node, Variable
from ctxaudit.review.syntax.parsed import ParsedFile, parts, text_in
from ctxaudit.review.values import TracedText

_OPERATORS = {"&&": "and", "||": "or", "??": "or", "===": "==", "!==": "!="}


class TypeScriptFile(ParsedFile):
    TRANSPARENT: ClassVar = {"expression_statement", "parenthesized_expression", "else_clause"}
    TRANSPARENT |= {"await_expression", "as_expression", "satisfies_expression", "yield_expression"}
    TRANSPARENT |= {"non_null_expression", "computed_property_name", "finally_clause"}
    CONSTANTS: ClassVar = {"true": True, "false": False, "null": None, "undefined": None}

    _number = ParsedFile.number
    _class_body = _try_statement = ParsedFile.each
    _lexical_declaration = _variable_declaration = ParsedFile.each

    def _program(self, node: SgNode) -> Node:
        """A function may be called above its declaration."""
        hoisted = sorted(parts(node), key=lambda child: child.kind() != "function_declaration")
        return [self.lower(child) for child in hoisted]

    _statement_block = _program

    def _identifier(self, node: SgNode) -> Node:
        return Variable(node.text())

    _this = _super = _identifier

    def _property_identifier(self, node: SgNode) -> Node:
        return self.literal(node.text(), self.at(node))

    def _member_expression(self, node: SgNode) -> Node:
        return nodes.Member(self.field(node, "object"), text_in(node, "property"))

    def _subscript_expression(self, node: SgNode) -> Node:
        return nodes.Subscript(self.field(node, "object"), self.field(node, "index"))

    def _string(self, node: SgNode) -> Node:
        return self.literal(node.text()[1:-1], self.at(node))

    def _regex(self, node: SgNode) -> Node:
        """One that only spells out a text, as in `replace(/\\{name\\}/g, name)`."""
        return self.literal(
            text_in(node, "pattern").replace("\\s*", "").replace("\\", ""), self.at(node)
        )

    def _template_string(self, node: SgNode) -> Node:
        found: list[Node] = []
        for child in parts(node):
            if child.kind() == "template_substitution":
                found.append(nodes.Interpolation(self.each(child)[0], self.at(child)))
            else:
                found.append(self.literal(child.text(), self.at(child)))
        return nodes.Concatenation(found)

    def _array(self, node: SgNode) -> Node:
        return nodes.ListLiteral(self.each(node))

    _array_pattern = _array

    def _spread_element(self, node: SgNode) -> Node:
        return nodes.Spread(self.each(node)[0])

    def _object(self, node: SgNode) -> Node:
        return nodes.MapLiteral([self._pairing(child) for child in parts(node)])

    _object_pattern = _object

    def _pairing(self, node: SgNode) -> KeyValue:
        at, kind = self.at(node), node.kind()
        if kind in ("pair", "pair_pattern"):
            return KeyValue(self.field(node, "key"), self.field(node, "value"), at)
        if kind in ("spread_element", "rest_pattern"):
            return KeyValue(None, self.each(node)[0], at)
        if kind == "method_definition":
            return KeyValue(self.field(node, "name"), self._arrow_function(node), at)
        name = text_in(node, "left") or node.text()
        value: Node = Variable(name)
        if kind == "object_assignment_pattern":
            value = nodes.Parameter(value, self.field(node, "right"))
        return KeyValue(Constant(TracedText.of(name, at)), value, at)

    def _call_expression(self, node: SgNode) -> Node:
        callee = self.lower(node.field("function") or node.field("constructor"))
        inside = node.field("arguments")
        if inside and inside.kind() == "template_string":  # a tag, such as dedent
            callee, arguments = Variable("dedent"), [self.lower(inside)]
        else:
            arguments = self.each(inside)
        if inside and text_in(node, "function") in ("require", "import"):
            return nodes.Imported(inside.text().strip("()'\"` "), None, self.file)
        return nodes.Invocation(
            callee, arguments, nodes.NO_OPTIONS, self.at(node), self.last_line(node)
        )

    _new_expression = _call_expression

    def _binary_expression(self, node: SgNode) -> Node:
        operator, at = text_in(node, "operator"), self.at(node.field("right") or node)
        left, right = self.field(node, "left"), self.field(node, "right")
        return nodes.Operation(_OPERATORS.get(operator, operator), left, right, at)

    def _unary_expression(self, node: SgNode) -> Node:
        operator, value = text_in(node, "operator"), self.field(node, "argument")
        if operator == "!":
            return nodes.Operation("not", value, NOTHING, self.at(node))
        return nodes.Operation(operator, Constant(0), value, self.at(node))

    def _ternary_expression(self, node: SgNode) -> Node:
        return nodes.Conditional(*self.each(node))

    def _variable_declarator(self, node: SgNode) -> Node:
        value = self.field(node, "value") if node.field("value") else nodes.Opaque()
        name = text_in(node, "name")
        if isinstance(value, nodes.FunctionDefinition):
            value.name = name
        is_field = node.kind() == "public_field_definition"
        return Assignment(Variable(name) if is_field else self.field(node, "name"), value)

    _public_field_definition = _variable_declarator

    def _assignment_expression(self, node: SgNode) -> Node:
        return Assignment(self.field(node, "left"), self.field(node, "right"), declares=False)

    def _augmented_assignment_expression(self, node: SgNode) -> Node:
        operation = self._binary_expression(node)
        operator = _OPERATORS.get(operation.operator[:-1], operation.operator)
        return Assignment(operation.left, operation._replace(operator=operator), declares=False)

    def _return_statement(self, node: SgNode) -> Node:
        return nodes.Leave("return", next(iter(self.each(node)), NOTHING))

    def _throw_statement(self, node: SgNode) -> Node:
        return nodes.Leave("raise")

    def _break_statement(self, node: SgNode) -> Node:
        return nodes.Leave("break")

    _continue_statement = _break_statement

    def _if_statement(self, node: SgNode) -> Node:
        then, otherwise = (self.block(node.field(name)) for name in ("consequence", "alternative"))
        return nodes.Branch(self.field(node, "condition"), then, otherwise)

    def _switch_statement(self, node: SgNode) -> Node:
        rest: list[Node] = []
        for case in reversed(parts(node.field("body"))):
            body = [each for child in case.field_children("body") for each in self.block(child)]
            body = [each for each in body if each != nodes.Leave("break")]
            rest = [nodes.Branch(nodes.Opaque(), body, rest)]
        return rest

    def _for_in_statement(self, node: SgNode) -> Node:
        body = self.block(node.field("body"))
        return nodes.Loop(self.field(node, "left"), self.field(node, "right"), body)

    def _while_statement(self, node: SgNode) -> Node:
        return nodes.Loop(None, self.field(node, "condition"), self.block(node.field("body")))

    _for_statement = _do_statement = _while_statement

    def _import_statement(self, node: SgNode) -> Node:
        module = nodes.Imported(text_in(node, "source")[1:-1], None, self.file)
        found = self._specified(node, "import_specifier", module)
        for child in parts(node.find(kind="import_clause")):
            if child.kind() == "identifier":
                found.append(Assignment(self.lower(child), module._replace(name="default")))
            elif child.kind() == "namespace_import":
                found.append(Assignment(self.each(child)[0], module))
        return found

    def _export_statement(self, node: SgNode) -> Node:
        if source := text_in(node, "source")[1:-1]:
            module = nodes.Imported(source, None, self.file)
            everything = Assignment(Variable(f"*{source}"), module)
            return self._specified(node, "export_specifier", module) or everything
        if node.field("value"):
            return Assignment(Variable("default"), self.field(node, "value"))
        declared = self.field(node, "declaration")
        if isinstance(declared, Assignment) and any(c.kind() == "default" for c in node.children()):
            return [declared, Assignment(Variable("default"), declared.target)]
        return declared

    def _specified(self, node: SgNode, kind: str, module: nodes.Imported) -> list[Node]:
        names = ((text_in(s, "name"), text_in(s, "alias")) for s in node.find_all(kind=kind))
        return [Assignment(Variable(alias or n), module._replace(name=n)) for n, alias in names]

    def _function_declaration(self, node: SgNode) -> Node:
        return Assignment(Variable(text_in(node, "name")), self._arrow_function(node))

    _generator_function_declaration = _method_definition = _function_declaration

    def _arrow_function(self, node: SgNode) -> Node:
        def lower() -> tuple[list[nodes.Parameter], list[Node]]:
            lone, inside = node.field("parameter"), node.field("body")
            given = [lone] if lone else parts(node.field("parameters"))
            body = self.block(inside)
            if inside and inside.kind() != "statement_block":
                body = [nodes.Leave("return", body[0])]
            return [self._parameter_of(each) for each in given], body

        is_getter = node.kind() == "method_definition" and node.text().startswith("get ")
        name, last = text_in(node, "name"), self.last_line(node)
        return nodes.FunctionDefinition(name, self.at(node), last, lower, "@property" * is_getter)

    _function_expression = _generator_function = _arrow_function

    def _parameter_of(self, node: SgNode) -> nodes.Parameter:
        pattern = node.field("pattern") or node
        if pattern.kind() == "rest_pattern":
            return nodes.Parameter(self.each(pattern)[0], gathers="*")
        default = self.field(node, "value") if node.field("value") else None
        is_field = node.text().startswith(("private ", "public ", "protected ", "readonly "))
        return nodes.Parameter(self.lower(pattern), default, "", is_field, text_in(node, "type"))

    def _class_declaration(self, node: SgNode) -> Node:
        heritage = (c for each in parts(node) if "heritage" in each.kind() for c in parts(each))
        bases = [self.field(c, "value") for c in heritage if c.kind() == "extends_clause"]
        name, body = text_in(node, "name"), self.block(node.field("body"))
        return Assignment(Variable(name), nodes.ClassDefinition(name, bases, body))

    _abstract_class_declaration = _class_declaration
