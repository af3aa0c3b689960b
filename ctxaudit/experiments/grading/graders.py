"""The graders that need no model."""

import json
import runpy
import sys
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from statistics import fmean
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from ctxaudit.errors import UsageError
from ctxaudit.experiments.grading.interface import NONSENSE, Control, Grader, Scores, Ungraded
from ctxaudit.experiments.grading.matching import agrees, is_right, same_tools
from ctxaudit.experiments.sending.answer import Answer
from ctxaudit.trace import Call


class Expected(Grader):
    name, measures, needs = "expected", "replies that hold the expected answer", "`expected` answer"

    def suits(self, call: Call) -> bool:
        return bool(call.expected)

    def grade(self, control: Control, reply: Answer) -> Scores:
        return Scores(*(is_right(each, control.call.expected) for each in (control.reply, reply)))


class Agreement(Grader):
    name, measures = "agreement", "replies that agree with an unchanged run"
    is_relative = True
    caveat = (
        "Agreement compares words, numbers and names. It counts a better reply as a loss, and can"
        " miss one wrong word in a long one: for those, use `expected` or --grader judge."
    )

    def needs_second_run(self, call: Call) -> bool:
        return True

    def grade(self, control: Control, reply: Answer) -> Scores | None:
        assert control.second
        first, second, question = control.reply, control.second, control.question
        noise = agrees(first, second, question), agrees(second, first, question)
        return Scores(fmean(noise), fmean(agrees(run, reply, question) for run in (first, second)))

    def grade_decoy(self, control: Control, stray: Answer) -> Scores | None:
        # A model that gives every call one reply, such as a refusal, agrees with itself too.
        return self.grade(control, NONSENSE if stray.tool_calls else stray)


class Automatic(Agreement):
    """For a log in which only some calls have an expected answer."""

    name, measures = "auto", "replies that hold the expected answer, or agree with an unchanged run"

    def needs_second_run(self, call: Call) -> bool:
        return not call.expected

    def grade(self, control: Control, reply: Answer) -> Scores | None:
        grade = Expected().grade if control.call.expected else super().grade
        return grade(control, reply)


class SameTool(Grader):
    name, measures, needs = "tool", "replies with the same tools and arguments", "tools"
    is_relative = True

    def suits(self, call: Call) -> bool:
        return bool(call.tools)

    def needs_second_run(self, call: Call) -> bool:
        return True

    def grade(self, control: Control, reply: Answer) -> Scores | None:
        assert control.second
        runs = control.reply, control.second
        if not any(each.tool_calls for each in (*runs, reply)):
            return None
        return Scores(same_tools(*runs), fmean(same_tools(run, reply) for run in runs))


class ValidJson(Grader):
    name, measures, needs = "json", "replies that are valid JSON for the schema", "JSON format"
    caveat = "This grader checks the form of a reply, and not whether it is right."

    def suits(self, call: Call) -> bool:
        return bool(call.options.output_format)

    def grade(self, control: Control, reply: Answer) -> Scores:
        schema = _standard(json.loads(control.call.options.output_format or "{}").get("schema", {}))
        kind = validator_for(schema, Draft202012Validator)
        try:
            kind.check_schema(schema)
            validator = kind(schema, registry=Registry())  # an empty one fetches no remote `$ref`
            return Scores(*(_is_valid(each.text, validator) for each in (control.reply, reply)))
        except (SchemaError, Unresolvable):
            raise Ungraded("the request's schema cannot be used") from None


def _is_valid(text: str, validator: Any) -> bool:
    try:
        return bool(validator.is_valid(json.loads(text)))
    except (ValueError, RecursionError):
        return False


def _standard(node: Any) -> Any:
    """Gemini spells types in capitals, and says `nullable`."""
    if isinstance(node, list):
        return list(map(_standard, node))
    if not isinstance(node, dict):
        return node
    node = {key: _standard(value) for key, value in node.items()}
    if isinstance(kind := node.get("type"), str):
        node["type"] = [kind.lower(), "null"] if node.get("nullable") is True else kind.lower()
    return node


class OwnFunction(Grader):
    """`FILE.py:NAME`, a function of the reply's text and a record, to a score from 0 to 1."""

    measures = "the mean score"

    def __init__(self, spec: str) -> None:
        file, _, self._function_name = spec.rpartition(":")
        self.name, self._file = spec, Path(file)
        self._function: Callable[[str, dict[str, Any]], Any] | None = None
        if not self._file.is_file():
            raise UsageError(f"--grader {spec}: there is no file {file}.")

    def load(self) -> None:
        sys.path.insert(0, str(self._file.resolve().parent))  # as when the file is run
        try:
            self._function = runpy.run_path(str(self._file)).get(self._function_name)
        except Exception as error:
            raise UsageError(f"{self._file} raised {error!r}.") from None
        if not callable(self._function):
            raise UsageError(f"{self._file} has no function named {self._function_name}.")

    def grade(self, control: Control, reply: Answer) -> Scores:
        return Scores(self._score(control, control.reply), self._score(control, reply))

    def grade_decoy(self, control: Control, stray: Answer) -> Scores:
        try:
            return self.grade(control, NONSENSE)
        except UsageError:  # it has noticed, if only by failing to parse it
            return Scores(self._score(control, control.reply), 0)

    def _score(self, control: Control, reply: Answer) -> float:
        assert self._function
        call = control.call
        if not reply.said:
            return 0
        record = {
            "request": deepcopy(control.request),
            "question": control.question,
            "expected": list(call.expected),
            "tool_calls": [{"name": n, "arguments": given} for n, given in reply.tool_calls],
            "file": call.file,
            "line": call.line,
        }
        where = f"--grader {self.name}, on the reply to {call.file}:{call.line},"
        try:
            score = self._function(reply.text, record)
        except Exception as error:
            raise UsageError(f"{where} raised {error!r}. The replies are kept.") from None
        if not (hasattr(score, "__float__") and 0 <= float(score) <= 1):
            raise UsageError(f"{where} returned {score!r}, and not a score from 0 to 1.")
        return float(score)
