"""Parts of a prompt's traffic that a fix can be made for: a project, a model, a tenant."""

from collections import defaultdict
from collections.abc import Sequence, Set
from functools import cached_property
from math import sqrt
from operator import attrgetter
from pathlib import PureWindowsPath
from typing import NamedTuple

from ctxaudit.analysis.log import Log
from ctxaudit.trace import Call, grouped

# A part stands out if it has this many hits, this many standard deviations more than its share,
MIN_HITS = 3
DEVIATIONS = 4
# and this much of the prompt's input. That also bounds the parts that chance could favour.
MIN_SHARE = 0.01
FEW_VALUES = 10  # a field with more, and with one for most sessions, only names the session
NAMED = 3
_BUILT_IN = "model", "host", "project"


class TrafficPart(NamedTuple):
    """The calls that have one of `values` under `key`, and are of one kind of thread."""

    key: str = ""  # project, model, host, or a field of the log
    values: tuple[str, ...] = ()
    thread: str = ""  # of a coding agent: its main thread, or its sub-agents

    def label(self, named: bool = True) -> str:
        """Without `named`, it holds no text from the log."""
        values = list(map(_folder, self.values) if self.key == "project" else self.values)
        more = f" and {len(values) - NAMED:,} more" * (len(values) > NAMED)
        names = ", ".join(values[:NAMED]) + more if named else f"({len(values):,} of them)"
        return "; ".join(filter(None, [f"{self.key} {names}" if values else "", self.thread]))


def value_of(call: Call, key: str) -> object:
    """Under the key of a part, or under `subagent`."""
    return getattr(call, key) if key in (*_BUILT_IN, "subagent") else dict(call.fields).get(key)


def _folder(path: str) -> str:
    return PureWindowsPath(path).name or path  # it splits at either kind of slash


Parts = dict[TrafficPart, list[Call]]


def agent_parts(calls: Sequence[Call]) -> Parts:
    """A coding agent is set up for each project, and its sub-agents apart from its main thread."""
    groups = grouped(calls, lambda call: (call.project, call.subagent))
    has_subagents = any(is_subagent for _, is_subagent in groups)
    threads = ("main thread", "sub-agents") if has_subagents else ("", "")
    return {
        TrafficPart("project", (project,) if project else (), threads[is_subagent]): own
        for (project, is_subagent), own in groups.items()
    }


def joined(parts: Parts) -> tuple[TrafficPart, list[Call]]:
    """Of parts with one key. The largest is named first."""
    ranked = sorted(parts, key=lambda part: -len(parts[part]))
    values = tuple(dict.fromkeys(value for part in ranked for value in part.values))
    thread = ranked[0].thread if len({part.thread for part in parts}) == 1 else ""
    calls = sorted((call for own in parts.values() for call in own), key=lambda call: call.number)
    return TrafficPart(ranked[0].key, values, thread), calls


class Divisions:
    """The ways in which one prompt's calls divide. Get it from `Log.derived`."""

    def __init__(self, log: Log, prompt: str) -> None:
        calls = log.reported[prompt]
        self._calls = calls
        self._built_in = {
            key: grouped(calls, attrgetter(key))
            for key in _BUILT_IN
            if len(set(map(attrgetter(key), calls))) > 1
        }
        fields: dict[str, dict[str, list[Call]]] = defaultdict(lambda: defaultdict(list))
        for call in calls:
            for name, value in call.fields:
                fields[name][value].append(call)
        most = max(FEW_VALUES, len({call.session for call in calls}) // 2) if fields else 0
        self._fields = {
            name: by_value
            for name, by_value in fields.items()
            if len(by_value) <= most and max(map(len, by_value.values())) < len(calls)
        }

    def __bool__(self) -> bool:
        return bool(self._built_in or self._fields)

    @cached_property
    def _input(self) -> int:
        return sum(call.input_tokens for call in self._calls)

    def standing_out(self, hits: Set[int], *, by_fields: bool) -> Parts:
        """Under the key that explains most of those calls, the values that have far too many."""
        rate = len(hits) / len(self._calls)

        def count(calls: Sequence[Call]) -> int:
            return sum(call.number in hits for call in calls)

        def stands_out(calls: Sequence[Call]) -> bool:
            expected = rate * len(calls)
            least = max(MIN_HITS - 1, expected + DEVIATIONS * sqrt(expected * (1 - rate)))
            size = sum(call.input_tokens for call in calls)
            return count(calls) > least and size >= MIN_SHARE * self._input

        candidates = (
            {TrafficPart(key, (v,)): own for v, own in by_value.items() if v and stands_out(own)}
            for key, by_value in (self._built_in | (self._fields if by_fields else {})).items()
        )
        return max(candidates, key=lambda parts: sum(map(count, parts.values())), default={})
