"""Runs the rules on one prompt's calls."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

from jinja2 import TemplateError

from ctxaudit.analysis.hits import Hit, Hits, Place
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.audit.finding import Diagnosis, Location
from ctxaudit.audit.rule import SEVERITIES, THE_WORDS, Rule
from ctxaudit.audit.savings import Advice, Saving
from ctxaudit.catalog import profile_of
from ctxaudit.changes import Remedy
from ctxaudit.engine import Pricer
from ctxaudit.engine.signatures import CAUTION
from ctxaudit.language import Code, template
from ctxaudit.measures import MEASURES, MeasureGroup
from ctxaudit.trace import Call, by_session

MAX_LOCATIONS = 5
_FAULTS = TemplateError, ArithmeticError, LookupError, TypeError, ValueError, re.error


class Subject:
    """A call, a session or a prompt, with its measures."""

    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self.calls, self.log = calls, log
        self._groups: dict[str, MeasureGroup] = {}

    def group(self, name: str) -> MeasureGroup:
        if name not in self._groups:
            self._groups[name] = MEASURES[name](self.calls, self.log)
        return self._groups[name]


class Trial:
    """One rule on one subject."""

    def __init__(self, rule: Rule, subject: Subject, pricer: Pricer) -> None:
        self.rule, self._subject, self._pricer = rule, subject, pricer
        self._values = dict(rule.params)

    def _lookup(self, name: str) -> Any:
        if name not in self._values:
            if name in self.rule.let:
                self._values[name] = self.value(self.rule.let[name])
            elif name == "saving" and self.remedy:
                self._values[name] = Saving(self._pricer, self.remedy, self._subject.log)
            elif name == "remedy" and self.remedy:
                self._values[name] = Advice(self._pricer, self.remedy, self.hits[0].call)
            else:
                self._values[name] = self._subject.group(name)
        return self._values[name]

    def value(self, code: Code) -> Any:
        try:
            return code(self._lookup)
        except _FAULTS as error:
            raise self.rule.failure(error, code) from error

    def text(self, code: Code) -> str:
        with _blaming(self.rule, code):  # unlike a condition, wording cannot go unanswered
            return " ".join(self.value(code).split())

    @property
    def fix(self) -> str:
        """In the terms of the worst call's API, or of the agent that sent it."""
        rule, call = self.rule, self.hits[0].call
        profile = profile_of(call)
        if rule.is_built_in and rule.id in profile.rules:
            return self.text(template(profile.rules[rule.id]))
        if rule.is_built_in and rule.change and rule.change.name in profile.changes:
            return self.text(template(THE_WORDS))
        alike = [other for other in self._subject.calls if other.api == call.api]
        own = copy(self)
        own._values = self._values | {"calls": MEASURES["calls"](alike, self._subject.log)}
        return own.text(rule.fix)

    def first_that_holds(self, conditions: Mapping[str, Code]) -> str | None:
        """Raises `NotShown` if the log can answer none of them."""
        unanswered = []
        for name, condition in conditions.items():
            try:
                if self.value(condition):
                    return name
            except NotShown as error:
                unanswered.append(error)
        if len(unanswered) == len(conditions):
            raise unanswered[-1]
        return None

    @cached_property
    def remedy(self) -> Remedy | None:
        params = {name: self.value(code) for name, code in self.rule.change_params.items()}
        return Remedy(self.rule.change, params) if self.rule.change else None

    @cached_property
    def hits(self) -> list[Hit]:
        found = self.value(self.rule.evidence) if self.rule.evidence else None
        shown = list(found) if isinstance(found, Hits) else []
        return shown or [Hit(call) for call in self._subject.calls]


@dataclass
class Verdict:
    """A rule that fired, folded over a prompt's subjects."""

    severity: str
    trial: Trial  # the worst, which words the finding
    hits: list[Hit]

    @cached_property
    def numbers(self) -> set[int]:
        return {hit.call.number for hit in self.hits}

    @cached_property
    def explained(self) -> set[int]:
        return self.numbers | {hit.partner.number for hit in self.hits if hit.partner}


@contextmanager
def _blaming(rule: Rule, code: Code | None = None) -> Iterator[None]:
    try:
        yield
    except (*_FAULTS, NotShown) as error:
        raise rule.failure(error, code) from error


class PromptAudit:
    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self._whole, self._log = Subject(calls, log), log
        self.pricer = Pricer(calls, log)
        self.unanswered: dict[str, str] = {}  # rule id to what the log lacks

    def run(self, rules: Sequence[Rule]) -> list[tuple[Diagnosis, set[str]]]:
        """Each finding, with the files that it was seen in."""
        fired = {rule.id: found for rule in rules if (found := self._try(rule, self._whole))}
        findings = []
        for verdict in self._without_symptoms(fired):
            with _blaming(verdict.trial.rule):
                findings.append((self._finding(verdict), {hit.call.file for hit in verdict.hits}))
        return findings

    def _subjects(self, scope: str, whole: Subject) -> Iterable[Subject]:
        if scope == "prompt":
            return [whole]
        sessions = by_session(whole.calls).values() if scope == "session" else None
        return (Subject(calls, self._log) for calls in sessions or ([c] for c in whole.calls))

    def _try(self, rule: Rule, whole: Subject) -> Verdict | None:
        worst, hits, answered, lacking = None, [], False, ""
        with _blaming(rule):
            for subject in self._subjects(rule.scope, whole):
                trial = Trial(rule, subject, self.pricer)
                try:
                    severity = trial.first_that_holds(rule.when)
                except NotShown as error:
                    lacking = str(error)
                    continue
                answered = True
                if severity:
                    hits += trial.hits
                    order = SEVERITIES.index(severity), -trial.hits[0].tokens
                    if worst is None or order < worst[0]:
                        worst = order, severity, trial
        if not answered and whole is self._whole:
            self.unanswered[rule.id] = lacking
        if worst is None:
            return None
        return Verdict(worst[1], worst[2], sorted(hits, key=lambda hit: -hit.tokens))

    def _without_symptoms(self, fired: dict[str, Verdict]) -> list[Verdict]:
        """Where a cause and its symptom share calls, the symptom is tried again without them."""
        kept, raised = [], []
        for name, symptom in fired.items():
            causes = [
                cause
                for cause in fired.values()
                if name in cause.trial.rule.silences and cause.numbers & symptom.numbers
            ]
            explained = set().union(*(cause.explained for cause in causes))
            rest = [call for call in self._whole.calls if call.number not in explained]
            if not causes:
                kept.append(symptom)
            elif symptom.numbers - explained:
                again = self._try(symptom.trial.rule, Subject(rest, self._log))
                kept += [again] if again else []
            raised += [(cause.trial.rule.id, symptom.severity) for cause in causes]
        for verdict in kept:
            taken = [severity for name, severity in raised if name == verdict.trial.rule.id]
            verdict.severity = min([verdict.severity, *taken], key=SEVERITIES.index)
        return kept

    def _risk(self, trial: Trial) -> str:
        """A rule can add to its change's risk, and never hide it."""
        inherent = trial.remedy and self.pricer.risk(trial.remedy)
        added = trial.text(trial.rule.risk) if trial.rule.risk else ""
        return f"{inherent} {added}".strip() if inherent and inherent not in added else added

    def _finding(self, verdict: Verdict) -> Diagnosis:
        trial, rule = verdict.trial, verdict.trial.rule
        saved = self.pricer.promise(trial.remedy) if trial.remedy else None
        risk = self._risk(trial)
        confidence = trial.first_that_holds(rule.confidence) or "low"
        fix = trial.fix
        if trial.remedy and not risk and self.pricer.breaks_signatures(trial.remedy):
            fix = f"{fix} {CAUTION}".lstrip()
        places = chain.from_iterable(hit.places or [Place(hit.call)] for hit in verdict.hits)
        return Diagnosis(
            rule=rule.id,
            category=rule.category,
            prompt=self._whole.calls[0].prompt,
            severity=rule.severity or verdict.severity,
            confidence=confidence,
            calls=len(verdict.numbers),
            message=trial.text(rule.message),
            details=tuple(filter(str.strip, trial.value(rule.details).splitlines())),
            fix=fix,
            risk=risk or None,
            locations=tuple(dict.fromkeys(map(Location.of, islice(places, MAX_LOCATIONS)))),
            remedy=trial.remedy,
            saving=saved,
        )
