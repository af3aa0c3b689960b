"""One rule, tried on some calls."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from ctxaudit.analysis.hits import Hit, Hits
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.analysis.parts import TrafficPart
from ctxaudit.audit.rule import THE_WORDS, Rule
from ctxaudit.audit.savings import Advice, Saving
from ctxaudit.catalog import profile_of
from ctxaudit.changes import Remedy
from ctxaudit.engine import Pricer
from ctxaudit.language import Code, template
from ctxaudit.measures import MEASURES, MeasureGroup
from ctxaudit.trace import Call

_FAULTS = (
    TemplateError,
    ArithmeticError,
    LookupError,
    StopIteration,
    TypeError,
    ValueError,
    re.error,
)


class blaming:
    """Makes a fault the rule's. A generator would take longer than most trials do."""

    def __init__(self, rule: Rule, code: Code | None = None) -> None:
        self._rule, self._code = rule, code

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None and isinstance(error, (*_FAULTS, NotShown)):
            raise self._rule.failure(error, self._code) from error


class Subject:
    """A call, a session, a part of a prompt or all of it, with its measures."""

    def __init__(
        self,
        calls: Sequence[Call],
        log: Log,
        part: TrafficPart | None = None,
        only: frozenset[int] | None = None,
    ) -> None:
        self.calls, self.log, self.part = calls, log, part
        self.only = only  # the calls that a remedy is made in, where not in all of the prompt's
        self._survey = log.survey_of(calls)
        self._groups: dict[str, MeasureGroup] = {}

    def narrowed(self, calls: Sequence[Call]) -> "Subject":
        return Subject(calls, self.log, self.part, self.only)

    def group(self, name: str) -> MeasureGroup:
        if name not in self._groups:
            self._groups[name] = MEASURES[name](self.calls, self.log, self._survey)
        return self._groups[name]


class Trial:
    """One rule on one subject."""

    def __init__(self, rule: Rule, subject: Subject, pricer: Pricer) -> None:
        self.rule, self.subject, self._pricer = rule, subject, pricer
        self._values = dict(rule.params)

    def _lookup(self, name: str) -> Any:
        if name not in self._values:
            if name in self.rule.let:
                self._values[name] = self.value(self.rule.let[name])
            elif name == "saving" and self.remedy:
                self._values[name] = Saving(self._pricer, self.remedy, self.subject.log)
            elif name == "remedy" and self.remedy:
                self._values[name] = Advice(self._pricer, self.remedy, self.hits[0].call)
            else:
                self._values[name] = self.subject.group(name)
        return self._values[name]

    def value(self, code: Code) -> Any:
        try:
            return code(self._lookup)
        except _FAULTS as error:
            raise self.rule.failure(error, code) from error

    def text(self, code: Code) -> str:
        with blaming(self.rule, code):  # unlike a condition, wording cannot go unanswered
            return " ".join(self.value(code).split())

    @cached_property
    def _owners_words(self) -> str | None:
        """The template that the profile of a coding agent has for a built-in rule."""
        rule, profile = self.rule, profile_of(self.subject.calls[0])
        for_change = profile.changes.get(rule.change.name) if rule.change else None
        return profile.rules.get(rule.id, for_change) if rule.is_built_in else None

    @property
    def is_set_by_thread(self) -> bool:
        """Whether the fix for sub-agents is another than for the main thread."""
        return "subagent" in (self._owners_words or "")

    @property
    def fix(self) -> str | None:
        """In the terms of the worst call's API, or of the agent that sent it.

        None where the owner of that agent has no way to make it.
        """
        rule, call = self.rule, self.hits[0].call
        profile = profile_of(self.subject.calls[0])
        if self._owners_words:
            return self.text(template(profile.rules.get(rule.id, THE_WORDS))) or None
        if rule.is_built_in and not profile.writes_requests:
            return None
        alike = [other for other in self.subject.calls if other.api == call.api]
        own = copy(self)
        own._values = self._values | {"calls": MEASURES["calls"](alike, self.subject.log)}
        return own.text(rule.fix)

    def first_that_holds(self, conditions: Mapping[str, Code]) -> str | None:
        """Raises `NotShown` if the log can answer none of them."""
        unanswered = []
        for name, condition in conditions.items():
            try:
                if self.value(condition):
                    return name
            except NotShown as error:
                unanswered.append(str(error))  # the error would keep its frames alive, in a cycle
        if len(unanswered) == len(conditions):
            raise NotShown(unanswered[-1])
        return None

    @cached_property
    def remedy(self) -> Remedy | None:
        params = {name: self.value(code) for name, code in self.rule.change_params.items()}
        return Remedy(self.rule.change, params, self.subject.only) if self.rule.change else None

    @cached_property
    def evidence(self) -> list[Hit]:
        found = self.value(self.rule.evidence) if self.rule.evidence else None
        return list(found) if isinstance(found, Hits) else []

    @cached_property
    def hits(self) -> list[Hit]:
        return self.evidence or [Hit(call) for call in self.subject.calls]
