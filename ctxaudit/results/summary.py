"""All that a report needs of an audit, in a form that holds no call and that adds up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from operator import add, attrgetter

from ctxaudit.analysis.gauges import readings
from ctxaudit.analysis.log import Log
from ctxaudit.analysis.notes import Caveats, cache_agreement, caveats_of, unpriced_models
from ctxaudit.analysis.totals import CallSums
from ctxaudit.attribution import Keys, Spending, spending_of
from ctxaudit.audit import Result
from ctxaudit.config import Settings
from ctxaudit.scoring.fingerprints import learned_text_of
from ctxaudit.scoring.fixed_text import FixedText
from ctxaudit.scoring.learned_text import LearnedText
from ctxaudit.trace import Calibration, Gap, Prompt, Skipped, Zones

_UNLEARNED = LearnedText(FixedText((), "", (), None, sampled=False), 0, 0, Counter())


@dataclass(frozen=True)
class PromptSums:
    prompt: Prompt
    models: frozenset[str]
    sums: CallSums
    zones: Zones
    text: LearnedText

    def plus(self, other: "PromptSums") -> "PromptSums":
        sums, zones = map(add, self.sums, other.sums), map(add, self.zones, other.zones)
        return replace(
            self,
            models=self.models | other.models,
            sums=CallSums(*sums),
            zones=Zones(*zones),
            text=self.text.plus(other.text),
        )


@dataclass
class ScanSummary:
    """A figure that is added here must be added up in `add`."""

    sums: CallSums
    prompts: dict[str, PromptSums]
    unseen: Counter[str]  # tokens, at the start of sessions and in their growth
    gauges: Counter[tuple[str, float]]
    # Calls by their method of counting, whether it is exact, whether they lack usage, model, host
    counted: Counter[tuple[str, bool, bool, str, str]]
    agreement: Counter[str]
    unpriced: Counter[str]
    caveats: Caveats
    last_time: float  # infinite where a call has none
    # Of the whole log, and so not added:
    spending: Spending  # by the keys that were asked for, if any
    calibrations: Sequence[Calibration]
    skipped: Sequence[Skipped]
    files: int
    tokenizer: str

    def add(self, other: "ScanSummary", ids: Mapping[str, str]) -> None:
        """Takes in another partition's, whose prompts go by those `ids` here."""
        self.sums = CallSums(*map(add, self.sums, other.sums))
        for name, prompt in ((ids[own], prompt) for own, prompt in other.prompts.items()):
            prompt = replace(prompt, prompt=replace(prompt.prompt, id=name))
            self.prompts[name] = self.prompts[name].plus(prompt) if name in self.prompts else prompt
        self.unseen.update(other.unseen)
        self.gauges.update(other.gauges)
        self.counted.update(other.counted)
        self.agreement.update(other.agreement)
        self.unpriced.update(other.unpriced)
        self.caveats.add(other.caveats)
        self.last_time = max(self.last_time, other.last_time)


def summarise(result: Result, settings: Settings, breakdowns: Sequence[Keys] = ()) -> ScanSummary:
    """With `breakdowns` it is for `spend`, which shows no gauges and no prompt in detail."""
    trace, log, replay = result.trace, result.log, result.log.replay
    served = trace.served
    last_time = trace.reported[-1].time if trace.reported else None
    return ScanSummary(
        sums=CallSums.of(trace.reported, replay),
        prompts={n: _prompt(n, log, settings.excerpts, not breakdowns) for n in log.reported},
        unseen=Counter(
            start=sum(map(attrgetter("counted.unseen_head"), served)),
            growth=sum(map(attrgetter("counted.unseen_tail"), served)),
        ),
        gauges=Counter() if breakdowns else readings(log),
        counted=Counter(
            (call.counted.method, call.counted.exact, call.usage is None, call.model, call.host)
            for call in served
            if Gap.PROMPT not in call.gaps
        ),
        agreement=cache_agreement(replay),
        unpriced=unpriced_models(replay),
        caveats=caveats_of(replay),
        last_time=inf if last_time is None else last_time,
        spending=spending_of(log, breakdowns, result.edits, result.safe_edits),
        calibrations=trace.calibrations,
        skipped=trace.skipped,
        files=trace.files,
        tokenizer=trace.tokenizer,
    )


def _prompt(name: str, log: Log, excerpts: bool, in_detail: bool) -> PromptSums:
    calls = log.reported[name]
    zones = [call.zones for call in calls if not call.rejected] if in_detail else []
    return PromptSums(
        prompt=log.trace.prompts[name],
        models=frozenset({call.model for call in calls}),
        sums=CallSums.of(calls, log.replay),
        zones=Zones(*map(sum, zip(*zones, strict=True))),
        text=learned_text_of(name, log, excerpts) if in_detail else _UNLEARNED,
    )
