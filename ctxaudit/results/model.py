"""What a scan found: the JSON report and the Python API's result, key for key.

Every text in it is safe to print. Money is in dollars, and `None` is unknown.
`reports/report.schema.json` is generated from these classes.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from ctxaudit.analysis.totals import Totals, TotalsWithSavings
from ctxaudit.audit import Location
from ctxaudit.config import Suppression
from ctxaudit.review.budget import PromptBudget
from ctxaudit.scoring.comparison import Comparison
from ctxaudit.scoring.fixed_text import FixedText
from ctxaudit.scoring.gates import Gate
from ctxaudit.trace import Calibration, Skipped


@dataclass(frozen=True)
class ProjectedSpend:
    """The log's money over a month or over 1,000 calls. Rejected and unpriced ones do not count."""

    unit: str
    calls: float
    basis: str
    cost_usd: float | None
    saving_usd: float | None
    safe_saving_usd: float | None


@dataclass(frozen=True)
class SourceLine:
    """The line of a template or of code that a finding in a log comes from."""

    file: str
    line: int


@dataclass(frozen=True)
class Finding:
    """One rule in one prompt. `status` is new, worse or known where there is a baseline.

    `part` names the project, thread, model or tenant that it holds for, if it was judged apart.
    """

    rule: str
    category: str
    prompt: str
    fingerprint: str
    severity: str
    costly: bool
    confidence: str
    calls: int
    message: str
    details: tuple[str, ...]
    fix: str
    risk: str | None
    remedy: str | None
    saving_usd: float | None
    projected_saving_usd: float | None
    locations: tuple[Location, ...]
    status: str | None = None
    fails: bool = False
    part: str | None = None
    source: SourceLine | None = None


@dataclass(frozen=True)
class UnseenInput:
    """The zone `unseen`: what each session starts with, and what is added as it goes on."""

    start: int
    growth: int


@dataclass(frozen=True)
class PromptSummary:
    """A family of calls. `sketch` holds hashes by which a baseline knows it after an edit."""

    id: str
    title: str | None
    models: tuple[str, ...]
    totals: Totals
    zones: Mapping[str, int]
    sketch: tuple[int, ...]
    fixed_text: FixedText | None = None


@dataclass(frozen=True)
class Method:
    """A way of counting. `unlogged_calls` have no usage, so their size rests on it alone."""

    name: str
    exact: bool
    calls: int
    unlogged_calls: int


@dataclass(frozen=True)
class Counting:
    """How tokens were counted, and how far the counts were from the logged usage."""

    tokenizer: str
    methods: tuple[Method, ...]
    calibrations: tuple[Calibration, ...]
    advice: tuple[str, ...]


@dataclass(frozen=True)
class HitRates:
    """Over the calls whose cache reads are logged."""

    logged: float
    simulated: float


@dataclass(frozen=True)
class Unpriced:
    """A model with no known price, and the configuration that would give it one."""

    model: str
    calls: int
    hint: str


@dataclass(frozen=True)
class Unchecked:
    """A rule that the log could not answer, and what it would need to hold."""

    rule: str
    category: str
    needs: str


@dataclass(frozen=True)
class ScanResult:
    """The result of `ctxaudit scan`. A category that could not be checked has no score.

    `alert` is set when most calls failed, and `rules` are those that ran.
    """

    schema_version: int
    passed: bool
    alert: str | None
    score: int
    categories: Mapping[str, int | None]
    files: int
    totals: TotalsWithSavings
    zones: Mapping[str, int]
    unseen: UnseenInput
    projection: ProjectedSpend
    rules: tuple[str, ...]
    findings: tuple[Finding, ...]
    gates: tuple[Gate, ...]
    comparison: Comparison | None
    prompts: tuple[PromptSummary, ...]
    gauges: Mapping[str, Mapping[str, float]]
    counting: Counting
    price_date: str
    price_list: str | None  # the id of the price file, if one was used
    hit_rates: HitRates | None
    notes: tuple[str, ...]
    unpriced: tuple[Unpriced, ...]
    unchecked: tuple[Unchecked, ...]
    suppressed: int
    stale_suppressions: tuple[Suppression, ...]
    skipped: tuple[Skipped, ...]
    budgets: tuple[PromptBudget, ...] | None = None  # of a review
