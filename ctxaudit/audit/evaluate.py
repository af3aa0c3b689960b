"""Runs the rules on one prompt's calls."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice

from ctxaudit.analysis.hits import Hit, Place
from ctxaudit.analysis.log import Log, NotShown
from ctxaudit.analysis.parts import Divisions, Parts, TrafficPart, agent_parts, joined
from ctxaudit.audit.finding import Diagnosis, Location
from ctxaudit.audit.floor import at_stake
from ctxaudit.audit.rule import SEVERITIES, Rule
from ctxaudit.audit.trial import Subject, Trial, blaming
from ctxaudit.catalog import profile_of
from ctxaudit.engine import Pricer
from ctxaudit.engine.signatures import CAUTION
from ctxaudit.errors import UsageError
from ctxaudit.trace import Call, by_session, grouped

MAX_LOCATIONS = 5
_FOLDED = "call", "session"


@dataclass
class Verdict:
    """A rule that fired on a prompt or on a part of it, folded over its calls or sessions."""

    severity: str
    trial: Trial  # the worst, which words the finding
    hits: list[Hit]
    subject: Subject

    @cached_property
    def numbers(self) -> set[int]:
        return {hit.call.number for hit in self.hits}

    @cached_property
    def explained(self) -> set[int]:
        return self.numbers | {hit.partner.number for hit in self.hits if hit.partner}

    @property
    def setting(self) -> tuple[object, ...]:
        """Parts with the same setting to change are one finding."""
        arguments = self.trial.remedy.params.values() if self.trial.remedy else ()
        switches = (value for value in arguments if isinstance(value, bool))
        return self.trial.is_set_by_thread and self.subject.calls[0].subagent, *switches


class PromptAudit:
    def __init__(self, calls: Sequence[Call], log: Log) -> None:
        self._whole, self._log, self._profile = Subject(calls, log), log, profile_of(calls[0])
        self.pricer = Pricer(calls, log)
        self._lacking: dict[str, str] = {}
        self._answered: set[str] = set()

    @property
    def unanswered(self) -> dict[str, str]:
        """By rule id, what the log lacks."""
        return {rule: need for rule, need in self._lacking.items() if rule not in self._answered}

    def run(self, rules: Sequence[Rule]) -> list[Diagnosis]:
        rules = [r for r in rules if not (r.id in self._profile.ignores and r.is_built_in)]
        fired = [verdict for rule in rules for verdict in self._verdicts(rule)]
        findings, earlier = [], Counter[str]()
        for verdict in self._without_symptoms(fired):
            rule = verdict.trial.rule
            with blaming(rule):
                findings.append(replace(self._finding(verdict), ordinal=earlier[rule.id]))
            earlier[rule.id] += 1
        return findings

    def _verdicts(self, rule: Rule) -> Iterator[Verdict]:
        if rule.scope == "part" and self._profile.agent:
            yield from self._by_setting(rule)
            return
        trial = Trial(rule, self._whole, self.pricer)
        verdict = self._try(rule, self._whole, trial)
        if rule.scope == "part" and rule.id in self._answered and not _is_raised(verdict):
            minority = self._in_minority(trial)
            verdict = minority if _is_raised(minority) else verdict
        if verdict:
            yield verdict

    @cached_property
    def _agent_parts(self) -> dict[TrafficPart, Subject]:
        parts = agent_parts(self._whole.calls)
        return {part: self._subject({part: calls}) for part, calls in parts.items()}

    def _subject(self, parts: Parts) -> Subject:
        part, calls = joined(parts)
        if len(calls) == len(self._whole.calls):
            return Subject(calls, self._log, part)
        return Subject(calls, self._log, part, frozenset(call.number for call in calls))

    def _by_setting(self, rule: Rule) -> Iterator[Verdict]:
        """Each part is judged alone, and then together all that the same fix would reach."""
        subjects = self._agent_parts
        fired = {part: found for part, own in subjects.items() if (found := self._try(rule, own))}
        for parts in grouped(fired, lambda part: fired[part].setting).values():
            parts = [part for part in parts if _is_raised(fired[part])] or parts
            first, projects = fired[parts[0]], {part.values for part in parts}
            reached = [part for part in subjects if part.values in projects]
            reached = parts if first.trial.is_set_by_thread else reached
            calls = {part: list(subjects[part].calls) for part in reached}
            together = self._try(rule, self._subject(calls)) if reached[1:] else None
            if together and _is_raised(together) == _is_raised(first):
                yield together
            else:
                yield from (fired[part] for part in parts)

    def _in_minority(self, whole: Trial) -> Verdict | None:
        """Tries a rule again on the model, the tenant or the like that its hits gather in."""
        divisions = self._log.derived(Divisions, self._whole.calls[0].prompt)
        if not divisions:
            return None
        hits: set[int] = set()
        with suppress(NotShown, UsageError):  # evidence need only make sense where a rule fires
            hits = {hit.call.number for hit in whole.evidence}
        # A field may record how a call ended, which would single out any failure.
        parts = hits and divisions.standing_out(hits, by_fields=bool(whole.rule.only_money))
        return self._try(whole.rule, self._subject(parts)) if parts else None

    def _trials(self, rule: Rule, whole: Subject) -> Iterable[Trial]:
        sessions = by_session(whole.calls).values() if rule.scope == "session" else None
        groups = sessions or ([call] for call in whole.calls)
        return (Trial(rule, whole.narrowed(calls), self.pricer) for calls in groups)

    def _try(self, rule: Rule, subject: Subject, begun: Trial | None = None) -> Verdict | None:
        worst, hits = None, []
        trials: Iterable[Trial] = [begun or Trial(rule, subject, self.pricer)]
        with blaming(rule):
            for trial in self._trials(rule, subject) if rule.scope in _FOLDED else trials:
                try:
                    severity = trial.first_that_holds(rule.when)
                except NotShown as error:
                    self._lacking[rule.id] = str(error)
                    continue
                self._answered.add(rule.id)
                if severity:
                    hits += trial.hits
                    order = SEVERITIES.index(severity), -trial.hits[0].tokens
                    if worst is None or order < worst[0]:
                        worst = order, severity, trial
        if worst is None:
            return None
        return Verdict(worst[1], worst[2], sorted(hits, key=lambda hit: -hit.tokens), subject)

    def _without_symptoms(self, fired: Sequence[Verdict]) -> list[Verdict]:
        """Where a cause and its symptom share calls, the symptom is tried again without them."""
        kept, raised = [], []
        for symptom in fired:
            rule, subject = symptom.trial.rule, symptom.subject
            causes = [
                cause
                for cause in fired
                if rule.id in cause.trial.rule.silences and cause.numbers & symptom.numbers
            ]
            explained = set().union(*(cause.explained for cause in causes))
            if not causes:
                kept.append(symptom)
            elif symptom.numbers - explained:
                rest = [call for call in subject.calls if call.number not in explained]
                kept += filter(None, [self._try(rule, subject.narrowed(rest))])
            raised += [(cause.trial.rule, cause.subject.part, symptom.severity) for cause in causes]
        for verdict in kept:
            own = verdict.trial.rule, verdict.subject.part
            taken = [level for rule, part, level in raised if rule is own[0] and part == own[1]]
            verdict.severity = min([verdict.severity, *taken], key=SEVERITIES.index)
        return kept

    def _risk(self, trial: Trial) -> str:
        """A rule can add to its change's risk, and never hide it."""
        inherent = trial.remedy and self.pricer.risk(trial.remedy)
        added = trial.text(trial.rule.risk) if trial.rule.risk else ""
        return f"{inherent} {added}".strip() if inherent and inherent not in added else added

    def _finding(self, verdict: Verdict) -> Diagnosis:
        trial, rule = verdict.trial, verdict.trial.rule
        fix, remedy, severity, risk = trial.fix, trial.remedy, verdict.severity, ""
        if fix is None:
            fix = f"{self._profile.agent or 'The agent'} has no setting that mends this."
            remedy, severity = None, "info"
        else:
            risk = self._risk(trial)
        if remedy and not risk and self.pricer.breaks_signatures(remedy):
            fix = f"{fix} {CAUTION}".lstrip()
        saved = self.pricer.promise(remedy) if remedy else None
        is_money = rule.only_money and not rule.severity and trial.value(rule.only_money)
        places = chain.from_iterable(hit.places or [Place(hit.call)] for hit in verdict.hits)
        is_unpriced = remedy is not None and not self.pricer.is_priced(remedy)
        if saved and is_unpriced:
            is_money = False  # what it is worth is unknown, so it has no floor
        return Diagnosis(
            rule=rule.id,
            category=rule.category,
            prompt=self._whole.calls[0].prompt,
            part=verdict.subject.part,
            setting=verdict.setting if self._profile.agent else (),
            severity=rule.severity or severity,
            confidence=trial.first_that_holds(rule.confidence) or "low",
            calls=len(verdict.numbers),
            message=trial.text(rule.message),
            details=tuple(filter(str.strip, trial.value(rule.details).splitlines())),
            fix=fix,
            risk=risk or None,
            locations=Location.each(islice(places, MAX_LOCATIONS)),
            files=frozenset({hit.call.file for hit in verdict.hits}),
            tokens=verdict.hits[0].tokens,
            remedy=remedy,
            saving=saved,
            is_unpriced=is_unpriced,
            at_stake=saved or at_stake(verdict.hits, self._log) if is_money else None,
            is_rendered=verdict.hits[0].call.rendering is not None,
        )


def _is_raised(verdict: Verdict | None) -> bool:
    return verdict is not None and verdict.severity != "info"
