"""Conditions that are followed as they stand mean what Jinja would make of them."""

import random
from types import SimpleNamespace

import pytest
from jinja2 import Undefined
from jinja2.sandbox import SecurityError

from ctxaudit.language import ENVIRONMENT, expression

VALUES = {"zero": 0, "two": 2, "word": "ab", "it": SimpleNamespace(n=3, facts={"n": 5}, add=sum)}
ATOMS = [*VALUES, "1.5", "'a'", "none", "true", "it.n", "it.facts.n", "it.absent", "range(2)"]
OPERATORS = ["and", "or", "+", "-", "*", "/", "//", "%", "<", "<=", ">", ">=", "==", "!=", "in"]
SHAPES = ["not {}", "-{}", "{} | string", "it.add([{}, {}])", "{} if {} else {}", "{} < {} < {}"]
SHAPES += [f"{{}} {each} {{}}" for each in OPERATORS] + ["word.count({})", "{} ** 2"]


def written(chance, depth):
    if not depth or chance.random() < 0.2:
        return chance.choice(ATOMS)
    return f"({chance.choice(SHAPES).format(*(written(chance, depth - 1) for _ in range(3)))})"


def outcome(evaluate, source):
    try:
        value = evaluate(source)
        return repr(str(value) if isinstance(value, Undefined) else value)
    except Exception as error:
        return type(error)


def by_jinja(source):
    return ENVIRONMENT.compile_expression(source, undefined_to_none=False)(VALUES)


def by_us(source):
    return expression(source)(VALUES.__getitem__)


def test_any_expression_has_the_value_or_the_error_that_jinja_gives_it():
    chance = random.Random(1)
    sources = [written(chance, 1 + n % 3) for n in range(400)]
    expected = [outcome(by_jinja, source) for source in sources]
    assert [outcome(by_us, source) for source in sources] == expected
    assert sum(isinstance(each, str) for each in expected) > 100


@pytest.mark.parametrize("source", ["zero and slow", "two or slow", "(two or slow) | int > 1"])
def test_a_name_that_is_not_reached_is_not_measured(source):
    asked = []
    expression(source)(lambda name: asked.append(name) or VALUES[name])
    assert "slow" not in asked != []


@pytest.mark.parametrize("source", ["it.__class__", "it.facts.clear()", "two and word.__len__()"])
def test_the_sandbox_holds(source):
    with pytest.raises(SecurityError):
        by_us(source)
